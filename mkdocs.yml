# The manual as a site; scripts/manual builds it. The menu follows the tables of pages in README.md.
site_name: dqmc
site_dir: build/site
use_directory_urls: false  # so that it can be read without a server
hooks: [docs/site/hooks.py]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, search.highlight]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default}
    - {media: "(prefers-color-scheme: dark)", scheme: slate}
extra_css: [docs/site/style.css]
extra:
  generator: false
  polyfills: [assets/iframe-worker.js]  # the hooks write it

markdown_extensions:
  - pymdownx.arithmatex: {generic: true, inline_syntax: [], block_syntax: [dollar]}
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3
      # GitHub's anchors, which keep Greek letters.
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}

plugins:
  - search: {separator: '[\s\-,:!=\[\]()"/`.]+'}
  - offline
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            extensions: [docs/site/comments.py]
            filters: ["!^_", "!^(only_point|points_with|stack|points)$"]
            heading_level: 3
            inherited_members: true
            members_order: source
            separate_signature: true
            show_bases: false
            show_if_no_docstring: true
            show_attribute_values: false
            show_labels: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
