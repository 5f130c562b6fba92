# Templates whose results the Flux Operator's builder gave in operator.jsonl.

# The one input of each action below.
input:
  name: Shop & Co's "Web"@EU
  team: red
  count: 3
  big: 12345678
  ratio: 0.25
  huge: 1234567.5
  tiny: 0.00001
  zero: 0
  enabled: true
  disabled: false
  blank: ""
  digits: "042"
  wide: "größe 😀"
  lines: "a: 1\nb: 2\n"
  teams: [red, blue, red]
  mixed: [1, 2.5, x, true, null, [y], {k: v}]
  none: []
  sizes: {small: 1, large: 10, gone: null}
  awkward:
    {a10: "yes", a9: "1e3", B: "", _c: "1:30", d: "2027-03-01", e: "- x", f: "it's: so", g: " x", h: "~",
     i: "<<", j: "a\tb", k: "x\n\n", l: " x\ny", m: {}, n: [], o: [[1], {p: q}], p: "😀", q: "é", r: "0x1F",
     s: ".inf", t: "a #b", u: "=", v: "<a&b>", w: 1234567.5, x: "x \ny", z: "2027-13-01"}

# Each is rendered inside a block scalar of a ConfigMap.
actions:
  - << inputs.count >> << inputs.big >> << inputs.ratio >> << inputs.huge >> << inputs.tiny >>
  - << 1.0 >> << 1e6 >> << 123456.0 >> << 1e21 >> << -0.5 >> << 0x1f >> << 010 >> << 'a' >> << +3 >>
  - << inputs.mixed >> << inputs.sizes >> << inputs.none >> << inputs.enabled >> << inputs.provider >>
  - << inputs.sizes.gone >> << . >> << $ >> << index inputs "absent" >> [<< get inputs "absent" >>]
  - << inputs.absent >>
  - << inputs.id >>
  - << .team >>
  - << inputs.team.first >>
  - << inputs.sizes.gone.deeper >>
  - << inputs "team" >>
  - << inputs.team "x" >>
  - << (inputs).team >> << (inputs.sizes).small >> << (dict "a" (dict "b" 1)).a.b >>
  - a <<- " b " ->> c <<- /* gone */ ->> d <</* gone */>> e <<-3>>
  - << /* spaced */ >>
  - <</* open >>
  - << inputs.team
  - << >>
  - << end >>
  - << else >>
  - << if true >>
  - << if >>x<< end >>
  - << if true >>a<< else >>b<< else >>c<< end >>
  - << break >>
  - << nil >>
  - << $absent >>
  - << if false >><< $absent >><< end >>
  - << if true >><< $x := 1 >><< end >><< $x >>
  - << if false >><< $x := 1 >><< else >><< $x >><< end >>
  - << $x = 1 >>
  - << $a, $b := 1 >>
  - << (1 >>
  - << 1) >>
  - << 1 | 2 >>
  - << print"a" >>
  - << print 'ab' >>
  - << "a" | upper | >>
  - << inputs.my-key >>
  - << "a\tb\u00e9\x41\"" >> << `r\n>>` >> << "->>" >>
  - << "\q" >>
  - << $x := 1 >><< if true >><< $x = 2 >><< $x := 3 >><< $x >><< end >><< $x >>
  - << if $v := inputs.blank >>a<< else if $w := inputs.team >><< $v >><< $w >><< else >>c<< end >>
  - << range list 0 0.0 "" "0" inputs.none (dict) false inputs.sizes.gone 1 >><< if . >>y<< else >>n<< end >><< end >>
  - << with inputs.sizes >><< .large >><< end >> << with inputs.blank >>a<< else with inputs.team >><< . >><< end >>
  - << with inputs.blank >>a<< else if true >>b<< end >>
  - << range $i, $t := inputs.teams >><< $i >>=<< $t >>,<< end >>
  - << range $k, $v := inputs.sizes >><< $k >>=<< $v >>,<< end >>
  - << range $i := 3 >><< $i >><< end >> << range inputs.count >><< kindOf . >><< end >> << range -1 >>a<< else >>b<< end >>
  - << range $i, $v := 3 >>x<< end >>
  - << range inputs.team >>x<< end >>
  - << range inputs.ratio >>x<< end >>
  - << range inputs.none >>a<< else >>b<< end >> << range inputs.sizes.gone >>a<< else >>b<< end >>
  - << range until 9 >><< if eq . 1 >><< continue >><< else if gt . 3 >><< break >><< end >><< . >><< end >>
  - << range 2 >>a<< range 0 >><< else >><< break >><< end >>b<< end >>
  - << range 2 >>a<< range 0 >><< else >><< continue >><< end >>b<< end >>
  - << $t := "" >><< range $t = inputs.teams >><< end >><< $t >>
  - << and 1 0 inputs.absent >> << or "" "b" inputs.absent >> << 2 | and 1 >> << not inputs.none >>
  - << and >>
  - << eq inputs.count 3 >> << eq inputs.team "a" "red" >> << ne inputs.ratio 0.25 >> << eq (index inputs "x") "a" >>
  - << eq inputs.count 3.0 >>
  - << eq inputs.enabled "true" >>
  - << eq inputs.teams inputs.teams >>
  - << eq inputs.sizes.gone nil >> << eq inputs.teams nil >>
  - << lt 1 inputs.count >> << le "a" "a" >> << gt 0.5 inputs.ratio >> << ge 1 2 >>
  - << lt true false >>
  - << gt inputs.ratio 0 >>
  - << len inputs.wide >> << len inputs.teams >> << len inputs.sizes >>
  - << len 1 >>
  - << index inputs.teams 1 >> << index inputs "mixed" 6 "k" >> << index inputs.teams inputs.zero >>
  - << index inputs.teams 3 >>
  - << index inputs "absent" "deeper" >>
  - << print 1 2 "a" 3 nil >> << println "a" 1 | quote >>
  - << printf "%s-%d-%03d-%v-%q-%t-%5s|%-5s|%.2s%%" inputs.team inputs.count 7 inputs.teams inputs.name true "a" "b" "xyz" >>
  - << printf "%.1f %f %x %+d %4d %-4d|" inputs.ratio 1.5 255 1 2 3 >>
  - << quote inputs.name inputs.count nil inputs.wide inputs.lines >> << squote 1 "a" >> << cat "a" nil 2 >>
  - << inputs.blank | default "d" >> << inputs.zero | default 5 >> << inputs.disabled | default true >> << default "d" >>
  - << coalesce "" 0 "c" >> << empty inputs.none >> << all 1 "" >> << any 0 "a" >> << ternary "a" "b" inputs.enabled >>
  - << ternary "a" "b" "true" >>
  - << int inputs.digits >> << int "1.5" >> << int inputs.huge >> << int true >> << atoi "x" >> << int64 "-7" >>
  - << add 1 "2" inputs.count >> << sub 1 3 >> << mul 2 3 4 >> << div -7 2 >> << mod -7 2 >> << add1 1 >> << max 1 9 >> << min 4 2 >>
  - << div 1 0 >>
  - << until inputs.count >>
  - << until (int inputs.count) >> << until -2 >> << untilStep 1 8 3 >> << untilStep 5 1 1 >> << until 0 >>
  - << upper inputs.count >>
  - << upper >>
  - << upper "a" "b" >>
  - << upper inputs.team >> << lower "AbC" >> << title "one two-three fo_ur 5x" >> [<< trim " a " >>] << trimAll "-_" "-_a-" >>
  - << trimPrefix "r" "red" >> << trimSuffix "d" "red" >> << trunc 2 "abc" >> << trunc -2 "abc" >> << trunc -9 "abc" >>
  - << substr 1 2 "abc" >> << substr -1 2 "abc" >> << substr 1 9 "abc" >> << substr 1 -1 "abc" >>
  - << substr 5 9 "abc" >>
  - << contains "e" "red" >> << hasPrefix "r" "red" >> << hasSuffix "r" "red" >> << replace "e" "ea" "red" >> << repeat 2 "ab" >>
  - << splitList "," "a,,b" >> << splitList "" "ab" >> << (split "/" "a/b")._1 >> [<< index (split "/" "a") "_3" >>]
  - << get (split "/" "a") "_0" >>
  - << slugify inputs.name >> << slugify "_a__b--c._" >> << repeat 9 "feature/x " | slugify >> << repeat 70 "a" | slugify >>
  - << b64enc inputs.wide >> << b64dec "cmVk" >> << sha1sum "a" >> << sha256sum "a" >> << adler32sum "a" >>
  - << join "," inputs.mixed >> << join "," "a" >> << toStrings inputs.mixed >> << toString nil >>
  - << $d := dict "a" 1 2 >><< $_ := set $d "b" 2 >><< $_ := unset $d "a" >><< $d >> << hasKey $d "b" >>
  - << get inputs.teams "a" >>
  - << hasKey (get inputs "absent") "a" >>
  - << dig "sizes" "small" 0 (dict "sizes" inputs.sizes) >> << dig "a" "b" "d" inputs.sizes >>
  - << dig "sizes" "small" 0 inputs >>
  - << dig "small" "b" "d" inputs.sizes >>
  - << keys inputs.sizes | sortAlpha >> << pick inputs "team" "x" >> << omit inputs.sizes "gone" >> << values inputs.sizes | len >>
  - << append inputs.teams 1 >> << prepend inputs.teams 1 >> << concat inputs.teams (list 1) >> << reverse inputs.teams >>
  - << first inputs.teams >> << last inputs.teams >> << rest inputs.teams >> << initial inputs.teams >> << first inputs.none >>
  - << uniq inputs.teams >> << without inputs.teams "red" >> << compact (list "" 1) >> << sortAlpha "a" >>
  - << has "red" inputs.teams >> << has 1 inputs.mixed >> << has (int64 1) inputs.mixed >> << has 1 nil >>
  - << first "a" >>
  - << concat inputs.none | toJson >> << rest inputs.none | toJson >> << append (concat) 1 | toJson >>
  - << $x := 1 >><< $x=2 >>
  - << $x:=1 >><< $x >>
  - << index . >>
  - << range$t := inputs.teams >><< end >>
  - << if(true) >>a<< end >>
  - << kindOf inputs.count >> << kindOf inputs.ratio >> << kindIs "map" inputs >> << kindOf nil >> << kindOf inputs.none >>
  - << fail "no" >>
  - << toJson inputs.awkward >> << toRawJson inputs.awkward.v >> << mustToJson inputs.mixed >> << toJson inputs.tiny >>
  - << toPrettyJson inputs.mixed | nindent 4 >>
  - << toYaml inputs.awkward | nindent 4 >>
  - << toYaml inputs.mixed | quote >> << toYaml "a" | quote >> << toYaml nil | quote >> << toYaml inputs.lines | quote >>
  - << dict "k" (repeat 30 "word ") "l" (repeat 30 "a,b " | trim) | toYaml | quote >>
  - << inputs.lines | indent 2 | quote >>
  - << inputs.lines | indent inputs.count >>

# Each is the spec of a ResourceSet named `my.apps`, with the default values of its Static providers.
sets:
  quotes-are-dropped:
    inputs: [{n: "7", b: "no"}]
    resources:
      - {apiVersion: v1, kind: A, metadata: {name: a}, spec: {n: "<< inputs.n >>", b: "<< inputs.b >>", q: "<< inputs.n | quote >>", kept: "7"}}
  long-action-is-folded:
    inputs: [{team: red}]
    resources:
      - apiVersion: v1
        kind: A
        metadata: {name: a}
        spec: {long: '<< inputs.team | upper | lower | upper | lower | upper | lower | upper | lower | upper | lower | upper >> and more'}
  fold-inside-a-string:
    inputs: [{team: red}]
    resources:
      - apiVersion: v1
        kind: A
        metadata: {name: a}
        spec: {long: '<< printf "%s is a team with a description that is long enough to be folded in the middle" inputs.team >>'}
  action-that-needs-single-quotes:
    inputs: [{team: red}]
    resources: [{apiVersion: v1, kind: A, metadata: {name: a}, spec: {x: 'k: << inputs.team | quote >>', z: 'it''s: << "it''s" >>'}}]
  variable-follows-sorted-keys:
    inputs: [{team: red}]
    resources: [{apiVersion: v1, kind: A, spec: {x: '<< $t >>'}, metadata: {name: '<< $t := inputs.team >>a'}}]
  variable-before-its-key:
    inputs: [{team: red}]
    resources: [{apiVersion: v1, kind: A, metadata: {name: '<< $t := inputs.team >>a'}, data: {x: '<< $t >>'}}]
  structure-from-an-input:
    inputs: [{values: {a: [1, 2]}}]
    resources: [{apiVersion: v1, kind: A, metadata: {name: a}, spec: {x: '<< toJson inputs.values >>', z: '<< toYaml inputs.values | nindent 4 >>'}}]
  inputs-keep-what-is-set:
    inputs: [{team: red}]
    resources:
      - {apiVersion: v1, kind: A, metadata: {name: '<< $_ := set inputs "team" "blue" >>a'}}
      - {apiVersion: v1, kind: A, metadata: {name: '<< inputs.team >>'}}
  first-duplicate-wins:
    inputs: [{team: red}, {team: blue}]
    resources: [{apiVersion: g/v1, kind: A, metadata: {name: a}, spec: {team: '<< inputs.team >>'}}]
    resourcesTemplate: |
      {apiVersion: g/v2, kind: A, metadata: {name: a}}
  disabled-leaves-the-build:
    inputs: [{team: red, mode: enabled}, {team: blue, mode: disabled}, {team: green, mode: Disabled}]
    resources:
      - {apiVersion: v1, kind: A, metadata: {name: '<< inputs.team >>', annotations: {fluxcd.controlplane.io/reconcile: '<< inputs.mode >>'}}}
  disabled-without-inputs:
    resources: [{apiVersion: v1, kind: A, metadata: {name: stays, annotations: {fluxcd.controlplane.io/reconcile: disabled}}}]
    resourcesTemplate: |
      apiVersion: v1
      kind: A
      metadata: {name: goes, annotations: {fluxcd.controlplane.io/reconcile: disabled}}
  last-input-removed:
    inputs: []
    resources: [{apiVersion: v1, kind: A, metadata: {name: '<< inputs.team >>'}}]
  get-without-inputs:
    resources: [{apiVersion: v1, kind: A, metadata: {name: '<< get inputs "team" | default "a" >>'}}]
  documents-that-are-dropped:
    resourcesTemplate: |
      # only a comment
      ---
      ---
      {apiVersion: v1, kind: A, metadata: {name: 7}}
      ---
      {apiVersion: v1, kind: A}
      ---
      {apiVersion: kustomize.config.k8s.io/v1beta1, kind: Kustomization, metadata: {name: k}}
      ---
      {apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: A, metadata: {name: item}}]}
      ---
      {apiVersion: v1, kind: A, metadata: {name: first, name: last}}
  document-without-a-kind:
    resourcesTemplate: "apiVersion: v1\nmetadata: {name: a}\n"
  document-without-an-api-version:
    resourcesTemplate: "kind: A\nmetadata: {name: a}\n"
  document-that-is-text:
    resourcesTemplate: "words\n"
  invalid-yaml:
    resourcesTemplate: "kind: A\n  x: [\n"
  nothing-but-space:
    resourcesTemplate: "<< if false >>x<< end >>\n"
  steps:
    inputs: [{team: red}, {team: blue}]
    steps:
      - {name: one, resources: [{apiVersion: v1, kind: A, metadata: {name: shared}}]}
      - {name: two, resourcesTemplate: "apiVersion: v1\nkind: A\nmetadata:\n  name: << inputs.team >>\n"}
  duplicate-across-steps:
    steps:
      - {name: one, resources: [{apiVersion: v1, kind: A, metadata: {name: a}}]}
      - {name: two, resources: [{apiVersion: v1, kind: A, metadata: {name: a}}]}
  steps-beside-resources:
    resources: [{apiVersion: v1, kind: A, metadata: {name: a}}]
    steps: [{name: one, resources: [{apiVersion: v1, kind: A, metadata: {name: b}}]}]
  empty-step:
    steps: [{name: one}]
  flatten:
    providers: {zeta: {team: z}, alpha: {team: a}}
    inputs: [{team: own}]
    resources: [{apiVersion: v1, kind: A, metadata: {name: '<< inputs.team >>'}, spec: {from: '<< toJson inputs.provider >>'}}]
  permute:
    providers: {eu-west: {zone: a}}
    inputStrategy: {name: Permute}
    inputs: [{team: red}, {team: blue}]
    resources: [{apiVersion: v1, kind: A, metadata: {name: '<< inputs.my_apps.team >>-<< inputs.eu_west.zone >>-<< inputs.id >>'}}]
  permute-skips-empty:
    providers: {eu: {zone: a}}
    inputStrategy: {name: Permute}
    resources: [{apiVersion: v1, kind: A, metadata: {name: 'a-<< inputs.id >>'}}]
  permute-includes-empty:
    providers: {eu: {zone: a}}
    inputStrategy: {name: Permute, includeEmptyProviders: true}
    resources: [{apiVersion: v1, kind: A, metadata: {name: a}}]
