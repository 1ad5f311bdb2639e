# Merge into Hermes' config.yaml. Every key is optional.
memory:
  global_max_chars: 1500
  project_max_chars: 2500
  auto_detect_projects: true
  follow: true
  projects:
    api: ~/code/api
    shop:
      paths: [~/code/shop-web, ~/code/shop-api]
      max_chars: 4000
      aliases: [storefront]
      also: [api]
