site_name: search-replace
site_description: Let any LLM agent edit files safely.
site_dir: build/site
strict: true
# Links such as matching.html also work when the site is opened from disk.
use_directory_urls: false

nav:
  - Home: index.md
  - Start:
      - Install: install.md
      - Tutorial: tutorial.md
      - Examples: examples.md
  - Hosts:
      - Pydantic AI: pydantic-ai.md
      - LangChain: langchain.md
      - OpenAI Agents SDK: openai-agents.md
      - MCP server: mcp.md
      - Command line: cli.md
      - No framework: core.md
  - Agents:
      - How an agent works: agent.md
      - Options: options.md
      - Tools: edit-tools.md
      - Repository map: map.md
  - Edits:
      - Formats: formats.md
      - Choosing a format: choosing-a-format.md
      - Matching: matching.md
      - Refusals: refusals.md
      - Safety: safety.md
  - Reference:
      - API: api.md
      - Changelog: changelog.md
      - Moving from search-replace-py: migrating.md
      - Benchmarks: benchmarks.md
      - Architecture: architecture.md

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections]
  palette:
    - { media: "(prefers-color-scheme: light)", scheme: default }
    - { media: "(prefers-color-scheme: dark)", scheme: slate }

extra_css: [site.css]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.snippets: { check_paths: true }
  - pymdownx.superfences
  - toc: { permalink: true, toc_depth: 3 }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [packages/*/src]
          options:
            members_order: [__all__, source]
            group_by_category: false
            show_if_no_docstring: true
            line_length: 80
            inherited_members: true
            merge_init_into_class: true
            separate_signature: true
            show_root_toc_entry: false
            show_signature_annotations: true
            show_source: false
            signature_crossrefs: true
            heading_level: 3
            filters: ["!^_"]
