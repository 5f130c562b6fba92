"""The Action's input `clones`. test_act.py runs the workflow with `fleet`."""

from actions_job import Job
from fleet import fates
from tenant_pair import ORDERS, TEAM_URL, TENANT, Pair


def test_a_second_checkout_is_named_from_the_workspace(tmp_path):
    fleet, team = Pair.create(tmp_path)
    fleet.git("switch", "--quiet", "--create", "change")
    fleet.commit({TENANT: None})
    job = Job.for_pull_request(fleet, tmp_path)
    job.workspace.git("clone", "--quiet", "--depth=1", team.path.as_uri(), ".tenants/team")
    done = job.run(clones=f"{TEAM_URL}=.tenants/team\n", working_directory="clusters")
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    assert fates(job.report)[ORDERS] == "deleted"
