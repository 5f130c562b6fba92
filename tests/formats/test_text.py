import click

from prunelint.report import text
from records import EMPTY, OBJECT


def test_a_fleet_whose_clusters_all_differ_stays_short_and_leads_with_the_leftover():
    objects = [
        OBJECT._replace(cluster=f"site{site}", id=f"Service/web/{site}-{n}", fate="deleted")
        for site in range(10)
        for n in range(20)
    ]
    report = EMPTY._replace(objects=(*objects, OBJECT._replace(cluster="site9")))
    lines = click.unstyle(text.render(report)).splitlines()

    assert lines[3].split("  ")[:2] == ["Service web/9-0 and more", "site9"]
    assert lines[lines.index("site9") + 1] == "  orphaned  Service web/web"
    assert lines.count("  deleted  20 in all: 20 Service") == 8
    assert len(lines) < 100
