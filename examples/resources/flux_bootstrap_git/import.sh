# The ID is the namespace that Flux runs in.
terraform import flux_bootstrap_git.this flux-system
