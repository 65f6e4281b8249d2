site_name: cogmaps
strict: true
theme:
  name: readthedocs
  highlightjs: false # it would load from another host
extra_css: [manual.css]
exclude_docs: hooks/
hooks: [docs/hooks/command_help.py, docs/hooks/doctests.py]
validation:
  omitted_files: warn
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
nav:
  - index.md
  - Tutorial: tutorial.md
  - Guides:
      - fit.md
      - report.md
      - designs.md
      - simulate.md
      - own-models.md
      - choice-rules.md
      - response-times.md
      - people.md
      - trust.md
      - network.md
      - power.md
      - study.md
      - two-step.md
      - mazes.md
      - brains.md
      - paradigms.md
      - agents.md
      - neural.md
      - latent-maps.md
      - cluster.md
  - Reference:
      - tables.md
      - design-options.md
      - maze-files.md
      - models.md
      - two-step-models.md
      - maze-models.md
      - rules.md
      - interface.md
      - conventions.md
      - results.md
      - groups.md
      - checks.md
      - statistics.md
      - reproduce.md
      - brain-files.md
      - paradigm-list.md
      - tabular-agents.md
      - muzero.md
      - world-model.md
      - study-tasks.md
      - study-settings.md
      - study-participants.md
      - study-hosting.md
      - study-data.md
      - commands.md
      - python.md
  - Methods:
      - method-scoring.md
      - search.md
      - method-groups.md
      - method-recovery.md
      - method-network.md
      - method-ranks.md
      - method-planning.md
      - method-grids.md
  - About:
      - performance.md
      - limits.md
      - credits.md
