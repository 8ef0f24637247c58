"""Random lives with `git_mode = "pull_request"`. docs/random-lives.md describes them."""
