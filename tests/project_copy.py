"""This project as others get it: a Git repository of the files that are here now."""

import shutil

from fleet import PROJECT, Fleet


def project_copy(path):
    project = Fleet(path)
    for name in ("lint", "rules"):
        unwanted = shutil.ignore_patterns("__pycache__")
        shutil.copytree(PROJECT / name, project.path / name, ignore=unwanted)
    for name in (".pre-commit-hooks.yaml", "pyproject.toml", "README.md"):
        shutil.copy(PROJECT / name, project.path)
    project.git("init", "--quiet")
    project.commit()
    return project
