# The ID is the namespace that Flux runs in.
terraform import flux_install.this flux-system
