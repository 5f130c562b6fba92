# Each case is built by prunelint and by kustomize, and the objects must be equal.
# A case holds the kustomization file's fields, `files`, and `fails` with the expected code.
# Unless it says otherwise, `resources` is [app.yaml], the file beside this one.

# --- Files ---
bases:
  resources: []
  bases: [base]
  files: {base/Kustomization: {namePrefix: b-, resources: [../app.yaml]}}
field-names-in-any-case: {NAMESPACE: shop, nameprefix: x-}
nested-empty-list:
  resources: [base]
  files: {base/kustomization.yml: {resources: []}}
nested-bare-resources:
  resources: [base]
  files: {base/kustomization.yaml: "resources:\n"}
  fails: empty-kustomization
nested-misspelt-field:
  resources: [base]
  files: {base/kustomization.yaml: {resource: [../app.yaml]}}
  fails: unknown-field
two-kustomization-files: {files: {Kustomization: {resources: []}}, fails: several-kustomization-files}
flux-kustomization-by-that-name:
  {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, fails: invalid-kustomization}
unknown-api-version: {apiVersion: kustomize.config.k8s.io/v1, fails: invalid-kustomization}
number-for-text: {namespace: 12, fails: invalid-kustomization}
text-for-list: {resources: app.yaml, fails: invalid-kustomization}
repeated-key-in-kustomization-file:
  files: {kustomization.yaml: "resources: [gone.yaml]\nresources: [app.yaml]\n---\n[ignored\n"}
missing-file: {resources: [gone.yaml], fails: missing-file}
empty-entry: {resources: [null], fails: cycle}
directory-without-kustomization-file: {resources: [d], files: {d/a.yaml: ""}, fails: missing-file}
syntax-error: {resources: [a.yaml], files: {a.yaml: "a: [\n"}, fails: parse-error}
values-file: {resources: [a.yaml], files: {a.yaml: {replicas: 1}}, fails: not-an-object}
list-document: {resources: [a.yaml], files: {a.yaml: [a]}, fails: not-an-object}
nameless: {resources: [a.yaml], files: {a.yaml: {kind: Job}}, fails: not-an-object}
empty-documents: {resources: [a.yaml], files: {a.yaml: "# c\n---\n{}\n---\n[]\n---\nnull\n"}}
json-file:
  resources: [a.json]
  files: {a.json: "{\n\t\"apiVersion\": \"v1\",\n\t\"kind\": \"ConfigMap\",\n\t\"metadata\": {\"name\": \"a\"}\n}"}
lists:
  resources: [a.yaml]
  files:
    a.yaml: |
      {apiVersion: v1, kind: List, items: [{kind: PodList, items: [{kind: Pod, metadata: {name: a}}]}]}
      ---
      {apiVersion: v1, kind: SecretList, items: null}
      ---
      {apiVersion: x/v1, kind: AllowList, metadata: {name: kept}}
repeated-key:
  resources: [a.yaml]
  files: &repeats {a.yaml: "kind: A\nmetadata: {name: a}\nspec: {b: 1, b: 2}\n"}
  fails: duplicate-key
repeated-key-in-a-deleted-object:
  resources: [a.yaml]
  patches: [{patch: "{kind: A, metadata: {name: a}, $patch: delete}"}]
  files: *repeats
repeated-annotation:
  resources: [a.yaml]
  files: {a.yaml: "kind: A\nmetadata: {name: a, annotations: {b: x, b: z}}\n"}
listed-twice: {resources: [app.yaml, ./app.yaml], fails: duplicate-id}
default-namespace-is-no-namespace:
  resources: [app.yaml, a.yaml]
  files: {a.yaml: {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: default}}}
  fails: duplicate-id
two-versions-are-two-objects:
  resources: [app.yaml, a.yaml]
  files: {a.yaml: {apiVersion: v2, kind: ConfigMap, metadata: {name: settings}}}
cycle:
  resources: [a]
  files: {a/kustomization.yaml: {resources: [../b]}, b/kustomization.yaml: {resources: [../a]}}
  fails: cycle
base-above-its-overlay:
  resources: [a, a/b]
  files:
    a/kustomization.yaml: {resources: []}
    a/b/kustomization.yaml: {resources: [../../c]}
    c/kustomization.yaml: {resources: [../a]}
  fails: cycle
remembered-base-above-its-overlay:
  resources: [c, a/b]
  files:
    a/kustomization.yaml: {resources: []}
    a/b/kustomization.yaml: {resources: [../../c]}
    c/kustomization.yaml: {resources: [../a]}
  fails: cycle
local-config:
  patches:
    - {target: {kind: Service}, patch: '[{"op": "add", "path": "/metadata/annotations/config.kubernetes.io~1local-config", "value": ""}]'}
    - {target: {kind: ConfigMap}, patch: '{kind: A, metadata: {name: a, annotations: {config.kubernetes.io/local-config: false}}}'}
accepted-fields: {sortOptions: {order: fifo}, buildMetadata: [], metadata: {name: a}, openapi: {version: v1.21.2}}
helm-chart: {helmCharts: [{name: a}], fails: plugin-disabled}
exec-plugin: {generators: ["{apiVersion: viaduct.ai/v1, kind: ksops, metadata: {name: a}}"], fails: plugin-disabled}

# --- Components ---
component-patches-its-parent:
  components: [c]
  namePrefix: p-
  configMapGenerator: [{name: tuning, literals: [a=1]}]
  files:
    c/kustomization.yaml: &component
      kind: Component
      nameSuffix: -c
      configMapGenerator: [{name: tuning, behavior: merge, literals: [b=2]}]
      patches: [{target: {kind: Kustomization}, patch: "- {op: replace, path: /spec/prune, value: false}"}]
component-repeats-an-object-that-then-goes:
  components: [c]
  patches: [{target: {}, patch: "{kind: A, metadata: {name: a}, $patch: delete}"}]
  files: {c/kustomization.yaml: {kind: Component, resources: [../app.yaml]}}
  fails: duplicate-id
component-as-resource: {resources: [c], files: {c/kustomization.yaml: *component}, fails: invalid-kustomization}
base-as-component: {components: [c], files: {c/kustomization.yaml: {resources: []}}, fails: invalid-kustomization}
missing-component: {components: [c], fails: missing-file}

# --- Namespaces, names and labels ---
namespace: {namespace: shop}
prefix-and-suffix: {namePrefix: a-, nameSuffix: -z, namespace: shop}
namespace-makes-two-objects-one:
  resources: [app.yaml, a.yaml]
  namespace: shop
  files: {a.yaml: {apiVersion: v1, kind: Namespace, metadata: {name: other}}}
  fails: duplicate-id
kinds-newer-than-the-schema-get-a-namespace:
  resources: [a.yaml]
  namespace: shop
  namePrefix: a-
  files:
    a.yaml: |
      {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: a}}
      ---
      {apiVersion: flowcontrol.apiserver.k8s.io/v1, kind: FlowSchema, metadata: {name: a}}
      ---
      {apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: a}}
      ---
      {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: a}}
      ---
      {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: a, namespace: kept}}
labels:
  commonLabels: {a: "1"}
  commonAnnotations: {b: "true"}
  labels:
    - {pairs: {c: x}}
    - {pairs: {d: x}, includeTemplates: true}
    - {pairs: {e: x}, includeSelectors: true}
    - {pairs: {f: x}, fields: [{kind: Kustomization, path: spec/commonMetadata/labels, create: true}]}
images:
  images:
    - {name: example.com/web, newName: "mirror:5000/web"}
    - {name: "mirror:5000/web", newTag: "2"}
    - {name: "prox.*", digest: "sha256:ab"}
replicas: {namePrefix: a-, replicas: [{name: web, count: 3}]}
replicas-of-nothing: {replicas: [{name: gone, count: 3}], fails: patch-target-missing}
same-base-twice:
  resources: [a, b]
  nameSuffix: -z
  files:
    a/kustomization.yaml: {resources: [../app.yaml], namePrefix: a-, patches: &no-namespace [{patch: "{apiVersion: v1, kind: Namespace, metadata: {name: apps}, $patch: delete}"}]}
    b/kustomization.yaml: {resources: [../app.yaml], namePrefix: b-, patches: *no-namespace}
declared-references:
  configurations: [c.yaml]
  namespace: shop
  namePrefix: a-
  files:
    c.yaml:
      nameReference:
        - {kind: ConfigMap, fieldSpecs: [{kind: Kustomization, path: spec/postBuild/substituteFrom/name}]}
        - {kind: ServiceAccount, fieldSpecs: [{path: spec/serviceAccountName}]}
      namespace: [{kind: Kustomization, path: spec/sourceRef/namespace, create: true}]
      namePrefix: [{kind: Kustomization, path: spec/sourceRef/name}]
declared-reference-wider-than-a-built-in-one-is-dropped:
  configurations: [c.yaml]
  namePrefix: a-
  files: {c.yaml: {nameReference: [{kind: ServiceAccount, version: v1, fieldSpecs: [{path: spec/serviceAccountName}]}]}}
variables:
  namePrefix: a-
  vars:
    - {name: NAME, objref: {apiVersion: v1, kind: Service, name: web}}
    - {name: PORT, objref: {apiVersion: v1, kind: Service, name: web}, fieldref: {fieldpath: "spec.ports[0].port"}}
  commonAnnotations: {to: "$(NAME):$(PORT) $(OTHER)"}
variable-of-nothing: {vars: [{name: A, objref: {apiVersion: v1, kind: Service, name: gone}}], fails: invalid-variable}

# --- Generators ---
generators:
  generatorOptions: {labels: {a: b}, annotations: {c: d}}
  configMapGenerator:
    - {name: empty}
    - {name: text, literals: ["a='<&>'", "b==\"\u00e9\u2028\b\f\"", "c="], options: {labels: {a: z}, immutable: true}}
    - {name: files, files: [d/a.conf, b=d/a.conf, binary], envs: [env], env: more, namespace: shop}
    - {name: plain, literals: [a=b], options: {disableNameSuffixHash: true}}
  secretGenerator:
    - {name: empty}
    - {name: token, type: kubernetes.io/tls, files: [binary, app.yaml], literals: [a=b]}
  files:
    d/a.conf: "  x\r\n\ty \n\n"
    binary: !!binary /wD+
    env: "\uFEFFA=1\r\n # c\n\n  B= 'x' \nC\n"
    more: D=1
generator-merges-and-replaces:
  resources: [base]
  configMapGenerator:
    - {name: settings, behavior: merge, literals: [extra=1]}
    - {name: tuning, behavior: replace, literals: [b=2]}
  secretGenerator: [{name: token, behavior: merge, literals: [b=2]}]
  patches: [{patch: "{apiVersion: v1, kind: Secret, metadata: {name: token}, stringData: {c: d}}"}]
  files:
    base/kustomization.yaml:
      namespace: shop
      namePrefix: a-
      resources: [../app.yaml]
      configMapGenerator: [{name: tuning, literals: [a=1], options: {labels: {a: b}}}]
      secretGenerator: [{name: token, type: basic, literals: [a=1]}]
generator-without-behavior: {configMapGenerator: [{name: settings}], fails: duplicate-id}
generator-merges-into-nothing: {configMapGenerator: [{name: gone, behavior: merge}], fails: patch-target-missing}
generator-repeats-a-key: {configMapGenerator: [{name: a, literals: [a=1, a=2]}], fails: invalid-generator}
generator-literal-without-value: {secretGenerator: [{name: a, literals: [a]}], fails: invalid-generator}
generator-input-missing: {secretGenerator: [{name: a, envs: [gone]}], fails: missing-file}
generator-as-object:
  generators: [g.yaml]
  files: {g.yaml: {apiVersion: builtin, kind: SecretGenerator, metadata: {name: token}, literals: [a=b]}}

# --- Strategic merge patches ---
merges-lists-by-key:
  patchesStrategicMerge: [p.yaml]
  files:
    p.yaml: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web, finalizers: [b]}
      spec:
        template:
          spec:
            containers:
              - {name: extra, image: x, env: [{name: A, $patch: delete}], resources: {a: null}}
              - {name: web, args: [--b], env: [{name: NEW, value: x}, {name: MODE, $patch: delete}], ports: [{containerPort: 80, name: http}]}
              - {name: proxy, $patch: replace, image: ignored}
            volumes: [{name: data, persistentVolumeClaim: null, emptyDir: {}}]
list-directives:
  patches:
    - patch: |
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec: {template: {spec: {containers: [{$patch: replace}, {name: only}], volumes: [{$patch: delete}]}}}
custom-lists-are-replaced:
  patches:
    - target: {kind: Kustomization}
      patch: |
        kind: Any
        metadata: {name: any, namespace: ignored}
        spec: {prune: null, postBuild: {substituteFrom: [{name: x}]}, sourceRef: {$patch: replace, name: b}, new: {$patch: delete}}
whole-replacement-is-ignored:
  patches: [{patch: "{$patch: replace, apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {z: z}}"}]
quotes-stay: {patches: [{patch: "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {count: 2, mode: 2}}"}]}
null-annotation-by-name:
  patches: [{patch: &null-pairs "{apiVersion: v1, kind: Service, metadata: {name: web, annotations: {team: null}, labels: {tier: null, n: 1}}}"}]
null-annotation-by-target: {patches: [{target: {kind: Service}, patch: *null-pairs}]}
null-annotation-by-old-field: {patchesStrategicMerge: [*null-pairs]}
rename-and-change-kind:
  patches:
    - {target: {kind: ConfigMap}, patch: "{kind: A, metadata: {name: other}}", options: {allowNameChange: true}}
    - {target: {kind: Deployment}, patch: "{kind: StatefulSet, metadata: {name: x}}", options: {allowKindChange: true}}
several-patches-in-one:
  patches:
    - patch: |
        {apiVersion: v1, kind: Service, metadata: {name: web}, $patch: delete}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, $patch: delete}
several-patches-with-a-target:
  patches: [{target: {kind: Service}, patch: "{kind: A, metadata: {name: a}}\n---\n{kind: B, metadata: {name: a}}"}]
  fails: invalid-patch
patch-by-an-earlier-name:
  resources: [base]
  patches:
    - patch: "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {a: b}}"
    - patch: "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: shop}, data: {c: d}}"
    - {target: {name: settings, namespace: shop}, patch: "{kind: A, metadata: {name: a}, data: {e: f}}"}
  files: {base/kustomization.yaml: {resources: [../app.yaml], namespace: shop, namePrefix: a-}}
patch-lost-its-target: {patches: [{patch: "{apiVersion: v1, kind: Service, metadata: {name: gone}}"}], fails: patch-target-missing}
patch-of-another-version: {patches: [{patch: "{apiVersion: v2, kind: Service, metadata: {name: web}}"}], fails: patch-target-missing}
patch-in-another-namespace:
  {patchesStrategicMerge: ["{apiVersion: v1, kind: Service, metadata: {name: web, namespace: x}}"], fails: patch-target-missing}
patch-without-a-name: {patches: [{target: {kind: Service}, patch: "{kind: Service}"}], fails: not-an-object}
patch-of-another-shape: {patches: [{target: {kind: Service}, patch: "{kind: A, metadata: {name: a}, spec: [a]}"}], fails: patch-failed}
patch-file-missing: {patches: [{path: gone.yaml}], fails: missing-file}
patch-file-empty: {patches: [{path: p.yaml, target: {kind: Service}}], files: {p.yaml: "# none\n"}}
paths-where-patches-belong: {patches: [app.yaml], fails: outdated-field}
patch-and-path: {patches: [{path: app.yaml, patch: "[]"}], fails: invalid-patch}

# --- Selectors ---
selectors:
  patches:
    - {target: {name: "w.*", kind: "(Service|Deployment)"}, patch: "{kind: A, metadata: {name: a, labels: {a: x}}}"}
    - {target: {name: "^[sd]\\w+s?$"}, patch: "{kind: A, metadata: {name: a, labels: {b: x}}}"}
    - {target: {group: rbac.authorization.k8s.io, version: v1, namespace: default}, patch: "{kind: A, metadata: {name: a, labels: {c: x}}}"}
    - {target: {labelSelector: "tier in (front, back),!gone"}, patch: "{kind: A, metadata: {name: a, labels: {d: x}}}"}
    - {target: {labelSelector: "tier notin (front), a != x"}, patch: "{kind: A, metadata: {name: a, labels: {e: x}}}"}
    - {target: {annotationSelector: "team==shop,rank>1"}, patch: "{kind: A, metadata: {name: a, labels: {f: x}}}"}
    - {target: {labelSelector: "f=x"}, patch: "{kind: A, metadata: {name: a, labels: {g: x}}}"}
    - {target: {name: we}, patch: "{kind: A, metadata: {name: a}, $patch: delete}"}
    - {target: {name: "webs?"}, patch: "{kind: A, metadata: {name: a, labels: {h: x}}}"}
    - {target: {}, patch: "{kind: A, metadata: {name: a, labels: {i: x}}}"}
bad-pattern: {patches: [{target: {name: "*"}, patch: "{kind: A, metadata: {name: a}}"}], fails: invalid-selector}
bad-label-selector: {patches: [{target: {labelSelector: "a b"}, patch: "{kind: A, metadata: {name: a}}"}], fails: invalid-selector}

# --- JSON patches ---
operations:
  patches:
    - target: {kind: Kustomization}
      patch: |
        - {op: replace, path: /spec/suspend, value: yes}
        - {op: test, path: /spec/prune, value: true}
        - {op: add, path: /spec/postBuild/substituteFrom/-, value: {name: last}}
        - {op: add, path: /spec/postBuild/substituteFrom/0, value: {name: first}}
        - {op: add, path: /spec/postBuild/substituteFrom/-1, value: {name: negative}}
        - {op: remove, path: /spec/postBuild/substituteFrom/-2}
        - {op: copy, from: /spec/sourceRef, path: /spec/a~1b~0}
        - {op: move, from: /spec/sourceRef/name, path: /spec/name}
        - {op: add, path: /metadata/annotations/count, value: 1}
move-into-a-list:
  patches:
    - target: {kind: Deployment}
      patch: |
        - {op: copy, from: /spec/template/spec/containers/1, path: /spec/template/spec/containers/0}
        - {op: move, from: /spec/template/spec/volumes/1, path: /spec/template/spec/volumes/0}
rename-is-followed:
  patches: [{target: {kind: ConfigMap}, path: p.json}]
  files: {p.json: &rename '[{"op": "replace", "path": "/metadata/name", "value": "other\ud83d\ude00"}]'}
rename-by-old-field-is-not-followed: {patchesJson6902: [{target: {kind: ConfigMap, name: settings}, patch: *rename}]}
old-field-runs-after-the-namespace:
  namespace: shop
  patchesJson6902: [{target: {kind: Service, name: web}, patch: "- {op: add, path: /metadata/namespace, value: x}"}]
old-field-without-a-name: {patchesJson6902: [{target: {kind: Service}, patch: *rename}], fails: invalid-patch}
old-field-with-an-object: {patchesJson6902: [{target: {name: web}, patch: *null-pairs}], fails: invalid-patch}
operations-without-a-match: {patches: [{target: {name: gone}, patch: "- {op: remove, path: /a}"}]}
operations-without-a-target: {patches: [{patch: "- {op: remove, path: /a}"}], fails: invalid-patch}
remove-what-is-missing: {patches: [{target: {kind: Service}, patch: "- {op: remove, path: /spec/a}"}], fails: patch-failed}
add-below-what-is-missing: {patches: [{target: {kind: Service}, patch: "- {op: add, path: /a/b, value: 1}"}], fails: patch-failed}
replace-past-the-end: {patches: [{target: {kind: Service}, patch: "- {op: replace, path: /spec/ports/1, value: 1}"}], fails: patch-failed}
failed-test: {patches: [{target: {kind: Service}, patch: "- {op: test, path: /kind, value: A}"}], fails: patch-failed}
pointer-without-a-slash: {patches: [{target: {kind: Service}, patch: "- {op: add, path: spec/a, value: 1}"}]}
name-removed: {patches: [{target: {kind: Service}, patch: "- {op: remove, path: /metadata/name}"}], fails: not-an-object}

# --- Replacements ---
replacements:
  namePrefix: a-
  replacements:
    - source: {kind: ConfigMap, name: settings, fieldPath: data.count}
      targets:
        - {select: {kind: Service}, fieldPaths: [spec.ports.0.port, "metadata.annotations.[a.b/c]"], options: {create: true}}
        - {select: {kind: Deployment}, fieldPaths: ["spec.template.spec.containers.*.image"], options: {delimiter: ":", index: 1}}
        - {select: {kind: Deployment}, fieldPaths: ["spec.template.spec.containers.[name=we].env.[name=N].value"], options: {create: true}}
    - source: {kind: Deployment, fieldPath: "spec.template.spec.containers.[name=web].image", options: {delimiter: /, index: 0}}
      targets:
        - {select: {name: "we."}, reject: [{kind: Deployment}, {labelSelector: tier=front}], options: {delimiter: "-", index: -1}}
    - path: r.yaml
    - {sourceValue: "false", targets: [{select: {kind: Kustomization}, fieldPaths: [spec.prune, spec.path]}]}
  files:
    r.yaml:
      - source: {kind: Service, fieldPath: metadata.labels}
        targets: [{select: {kind: Kustomization}, fieldPaths: [spec.commonMetadata.labels, spec.sourceRef], options: {create: true}}]
replacement-within-json:
  configMapGenerator: [{name: a, literals: ['c={"z": 1, "a": {"b": "old"}}']}]
  replacements: [{source: {kind: Service}, targets: [{select: {name: a}, fieldPaths: [data.c.a.b]}]}]
replacement-source-missing: {replacements: [{source: {name: gone}, targets: [{select: {}}]}], fails: replacement-source-missing}
replacement-source-ambiguous: {replacements: [{source: {name: web}, targets: [{select: {}}]}], fails: replacement-source-missing}
replacement-field-missing:
  {replacements: [{source: {kind: Service}, targets: [{select: {kind: Service}, fieldPaths: [a.b]}]}], fails: replacement-target-missing}

# --- Transformers as objects ---
transformers:
  transformers:
    - t.yaml
    - |
      apiVersion: builtin
      kind: NamespaceTransformer
      metadata: {name: a, namespace: shop}
      unsetOnly: true
      setRoleBindingSubjects: allServiceAccounts
  files:
    t.yaml: |
      {apiVersion: builtin, kind: LabelTransformer, metadata: {name: a}, labels: {a: b}, fieldSpecs: [{path: metadata/labels}]}
      ---
      {apiVersion: builtin, kind: AnnotationsTransformer, metadata: {name: a}, annotations: {a: b}, fieldSpecs: [{kind: ConfigMap, path: metadata/annotations, create: true}]}
      ---
      {apiVersion: builtin, kind: PrefixSuffixTransformer, metadata: {name: a}, prefix: a-, suffix: -z, fieldSpecs: [{kind: ConfigMap, path: metadata/name}]}
      ---
      {apiVersion: builtin, kind: PatchTransformer, metadata: {name: a}, target: {kind: Service}, patch: "- {op: add, path: /a, value: 1}"}
      ---
      {apiVersion: builtin, kind: PatchJson6902Transformer, metadata: {name: a}, target: {name: web}, jsonOp: "- {op: add, path: /b, value: 1}"}
      ---
      {apiVersion: builtin, kind: PatchStrategicMergeTransformer, metadata: {name: a}, patches: "{apiVersion: v1, kind: Service, metadata: {name: web}, c: 1}"}
      ---
      {apiVersion: builtin, kind: ReplacementTransformer, metadata: {name: a}, replacements: [{source: {kind: ConfigMap}, targets: [{select: {kind: Service}}]}]}
      ---
      {apiVersion: builtin, kind: ImageTagTransformer, metadata: {name: a}, imageTag: {name: proxy, newTag: "2"}}
      ---
      {apiVersion: builtin, kind: ReplicaCountTransformer, metadata: {name: a}, replica: {name: web, count: 2}, fieldSpecs: [{kind: Deployment, path: spec/replicas, create: true}]}

# --- What kustomize refuses ---
flow-style-patch:
  {patches: [{target: {kind: Service}, patch: " [{op: add, path: /a, value: 1}]"}], fails: invalid-patch}
flow-style-patch-without-a-match:
  {patches: [{target: {kind: None}, patch: "[{op: add, path: /a, value: 1}]"}], fails: invalid-patch}
json-patch-with-a-trailing-comma:
  {patches: [{target: {kind: Service}, patch: '[{"op": "add", "path": "/a", "value": 1},]'}], fails: invalid-patch}
flow-style-patch-file:
  patches: [{target: {kind: Service}, path: p.yaml}]
  files: {p.yaml: "[{op: add, path: /a, value: 1}]\n"}
  fails: invalid-patch
flow-style-patch-file-after-a-comment:
  patches: [{target: {kind: Service}, path: p.yaml}]
  files: {p.yaml: "# Read as YAML.\n[{op: add, path: /a, value: 1}]\n"}
flow-style-json6902:
  patchesJson6902: [{target: {kind: Service, name: web}, patch: "[{op: add, path: /a, value: 1}]"}]
  fails: invalid-patch
flow-style-json6902-after-a-space:
  patchesJson6902: [{target: {kind: Service, name: web}, patch: " [{op: add, path: /a, value: 1}]"}]
flux-field-in-a-base:
  resources: [base]
  files: {base/kustomization.yaml: {resources: [../app.yaml], targetNamespace: web}}
  fails: unknown-field
unknown-field-without-a-value:
  resources: [base]
  files: {base/kustomization.yaml: "resources: [../app.yaml]\nowner:\n"}
  fails: unknown-field
unknown-field-of-a-patch-target:
  resources: [base]
  files:
    base/kustomization.yaml:
      resources: [../app.yaml]
      patches: [{target: {apiVersion: v1, kind: Service}, patch: "{kind: A, metadata: {name: a}}"}]
  fails: unknown-field
