"""What prunelint says Flux's CRDs refuse, against a real API server with those CRDs."""

import pytest
import yaml

from prunelint.flux.builds.admission import refusals
from prunelint.kustomize.resource import Resource
from prunelint.manifests.place import Place
from prunelint.model.inventory import declare, inventory_of
from prunelint.model.versions import parse_range

VALID = yaml.safe_load("""
Kustomization: {prune: true, sourceRef: {kind: GitRepository, name: a}}
HelmRelease: {chartRef: {kind: OCIRepository, name: a}}
GitRepository: {url: "https://example.com/a"}
OCIRepository: {url: "oci://example.com/a"}
HelmRepository: {url: "https://example.com/a"}
HelmChart: {chart: a, sourceRef: {kind: HelmRepository, name: a}}
Bucket: {bucketName: a, endpoint: example.com}
""")
CHANGES = yaml.safe_load("""
Kustomization:
  - {interval: 1d}
  - {suspended: true}
  - {validation: client}
  - {serviceAccountName: a, namePrefix: a, nameSuffix: a, ignoreMissingComponents: true}
  - {interval: 10}
  - {interval: 1h30m, timeout: 1.5m}
  - {prune: "true"}
  - {wait: "yes"}
  - {sourceRef: {name: a}}
  - {sourceRef: {kind: HelmRepository, name: a}}
  - {sourceRef: {kind: ExternalArtifact, name: a}}
  - {dependsOn: [a]}
  - {dependsOn: {name: a}}
  - {dependsOn: [{namespace: a}]}
  - {deletionPolicy: orphan}
  - {decryption: {secretRef: {name: a}}}
  - {kubeConfig: {}}
  - {healthChecks: [{name: a}]}
  - {healthCheckExprs: [{apiVersion: a/v1, kind: A}]}
  - {patches: [{target: {kind: A}}]}
  - {images: [{name: a, newTag: 1.2}]}
  - {postBuild: {substitute: {A: 1}}}
  - {postBuild: {substitute: {A: true}}}
  - {postBuild: {substitute: {A: "1"}}}
  - {postBuild: {substituteFrom: [{name: a}]}}
  - {commonMetadata: {labels: {a: true}}}
HelmRelease:
  - {chartRef: null}
  - {dependOn: [{name: a}]}
  - {maxHistory: 1, persistentClient: true, releaseName: a, storageNamespace: a, values: {a: b}}
  - {chartRef: {kind: HelmRepository, name: a}}
  - {chart: {spec: {chart: a, sourceRef: &charts {kind: HelmRepository, name: a}}}}
  - {chartRef: null, chart: {spec: {chart: a, sourceRef: *charts}}}
  - {chartRef: null, chart: {spec: {chart: a, version: 1.2, sourceRef: *charts}}}
  - {chartRef: null, chart: {spec: {chart: a, sourceRef: {kind: OCIRepository, name: a}}}}
  - {chartRef: null, chart: {spec: {version: 1.2.3}}}
  - {install: {crds: Replace}}
  - {install: {strategy: {name: Retry}}}
  - {upgrade: {remediation: {strategy: Rollback}}}
  - {uninstall: {deletionPropagation: Orphan}}
  - {driftDetection: {mode: true}}
  - {driftDetection: {ignore: [{target: {kind: A}}]}}
  - {valuesFrom: [{name: a}]}
  - {postRenderers: [{kustomize: {patches: [{target: {kind: A}}]}}]}
GitRepository:
  - {url: "git@example.com:a/b"}
  - {ref: {tag: 1.0}}
  - {timeout: 1h}
  - {provider: aws}
  - {provider: github}
  - {secretRef: a}
  - {include: [{fromPath: a}]}
OCIRepository:
  - {url: example.com/a}
  - {ref: {tag: 1.2}}
  - {layerSelector: {operation: Copy}}
HelmRepository:
  - {type: OCI}
  - {url: null}
HelmChart:
  - {reconcileStrategy: revision}
Bucket:
  - {endpoint: null}
""")
APIS = {
    "Kustomization": "kustomize.toolkit.fluxcd.io/v1",
    "HelmRelease": "helm.toolkit.fluxcd.io/v2",
}


def manifest(kind, change, **metadata):
    spec = {"interval": "1m", **VALID[kind], **change}
    return {
        "apiVersion": APIS.get(kind, "source.toolkit.fluxcd.io/v1"),
        "kind": kind,
        "metadata": {"name": "a", "namespace": "default", **metadata},
        "spec": {key: value for key, value in spec.items() if value is not None},
    }


def is_refused(document, flux="2.8.8"):
    inventory = inventory_of([declare(Resource.of(document, Place("a.yaml", "")), "")])
    return any(parse_range(flux).has(each.releases) for each in refusals(inventory))


@pytest.mark.parametrize("kind", VALID)
def test_an_object_is_refused_where_the_api_server_refuses_it(server, kind):
    for change in ({}, *CHANGES[kind]):
        document = manifest(kind, change)
        group_version, plural = document["apiVersion"], f"{kind.lower()}s".replace("ys", "ies")
        path = f"/apis/{group_version}/namespaces/default/{plural}/a?fieldManager=a&dryRun=All"
        answer = server.call("PATCH", path, document, "application/apply-patch+yaml")
        assert is_refused(document) == (answer.status >= 300), (change, answer.data)


@pytest.mark.parametrize(
    "document",
    [
        manifest("Kustomization", {"interval": "${INTERVAL}", "postBuild": "${ALL}"}),
        manifest("GitRepository", {"url": "ENC[AES256_GCM,data:a]"}),
        manifest("GitRepository", {"provider": "aws"}),
        manifest("GitRepository", {"provider": "newer"}),
        manifest(
            "Bucket", {"endpoint": None}, labels={"kustomize.toolkit.fluxcd.io/ssa": "Ignore"}
        ),
    ],
)
def test_nothing_is_claimed_of_what_may_be_accepted(document):
    assert not is_refused(document, "2.x")
