import re
import shutil
import subprocess

import yaml

from fleet import ENV, PROJECT
from programs import program


def documented_workflows():
    for page in [PROJECT / "README.md", *sorted(PROJECT.glob("docs/**/*.md"))]:
        blocks = re.findall(r"^```ya?ml\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
        for index, block in enumerate(blocks):
            if re.search(r"^jobs:", block, re.M):
                yield f"{page.stem}-{index}.yml", block


def actionlint(folder, workflows):
    """The Action is made a local one, so that its inputs and outputs are checked too."""
    subprocess.run(["git", "init", "--quiet", folder], env=ENV, check=True)
    shutil.copy(PROJECT / "action.yml", folder)
    (folder / ".github/workflows").mkdir(parents=True)
    for name, text in workflows.items():
        local = re.sub(r"uses: OWNER/prunelint@\S+", "uses: ./", text)
        (folder / ".github/workflows" / name).write_text(local)
    return subprocess.run([program("actionlint")], cwd=folder, capture_output=True, text=True)


def test_actionlint_passes_every_documented_workflow(tmp_path):
    workflows = dict(documented_workflows())
    assert len(workflows) >= 6
    done = actionlint(tmp_path, workflows)
    assert done.returncode == 0, done.stdout + done.stderr


def test_actionlint_would_notice_an_unknown_input(tmp_path):
    text = next(text for _, text in documented_workflows() if "comment: true" in text)
    done = actionlint(tmp_path, {"wrong.yml": text.replace("comment: true", "comments: true")})
    assert 'input "comments" is not defined' in done.stdout


def test_no_input_is_interpolated_into_a_script():
    action = yaml.safe_load((PROJECT / "action.yml").read_text())
    assert [step for step in action["runs"]["steps"] if "${{" in step["run"]] == []


def test_the_docs_name_every_input_and_output():
    action = yaml.safe_load((PROJECT / "action.yml").read_text())
    page = (PROJECT / "docs/github-action.md").read_text()
    assert [
        name for name in [*action["inputs"], *action["outputs"]] if f"`{name}`" not in page
    ] == []
