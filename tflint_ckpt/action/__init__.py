"""The GitHub Action's last step. `action.yml` passes its inputs in the environment."""
