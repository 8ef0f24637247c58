"""Random lives of Flux installations, checked against a model. See docs/random-lives.md."""
