"""The GitHub Action, which action.yml runs."""
