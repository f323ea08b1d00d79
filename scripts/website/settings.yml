# Zensical's settings. scripts/build_site.py adds the navigation.
site_name: polars_eval
site_description: Evaluate classifiers where the predictions live.
docs_dir: pages
site_dir: html
use_directory_urls: false  # so that the pages also open from a folder
extra_css: [wide.css]

validation:
  invalid_links: true
  invalid_link_anchors: true

theme:
  font: false  # which would be fetched from Google
  features:
    - content.code.copy
    - navigation.footer
    - navigation.indexes
    - navigation.prune
    - navigation.tabs
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default}
    - {media: "(prefers-color-scheme: dark)", scheme: slate}

markdown_extensions:
  - def_list
  - tables
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true}
