"""The bare command on public projects, which `projects.csv` lists."""
