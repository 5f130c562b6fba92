"""Posts the pull-request comment on GitHub, GitLab, Gitea or Forgejo."""
