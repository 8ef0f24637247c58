"""Random lives with `git_mode = "seed"`. docs/random-lives.md describes them."""
