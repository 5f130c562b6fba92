import subprocess

from fleet import ENV, PROJECT
from programs import program


def test_the_script_compares_every_kustomization_of_a_repository(make_fleet):
    program("flux")
    remote = {"resources": ["https://example.invalid/web.yaml"]}
    fleet = make_fleet({"apps/web/kustomization.yaml": remote})
    script = PROJECT / "scripts" / "compare-builds"
    done = subprocess.run([script, fleet.path], env=ENV, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    counts = [int(line.split()[0]) for line in done.stdout.splitlines()[-4:]]
    assert counts == [2, 0, 1, 0]  # the same, both fail, not offline, different
