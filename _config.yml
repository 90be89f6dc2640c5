title: Ensembles, Derived
author: the Ensembles, Derived authors
copyright: "2026"
exclude_patterns: [".*", _build, build, node_modules, lecturepkg, tests, benchmarks, scripts]

execute:
  # scripts/execute.py fills the cache afresh before every build.
  execute_notebooks: cache
  timeout: 300
  stderr_output: error

parse:
  myst_enable_extensions: [amsmath, colon_fence, dollarmath]

bibtex_bibfiles:
  - book/references.bib

html:
  favicon: book/_static/favicon.svg
  home_page_in_navbar: false

sphinx:
  extra_extensions:
    - sphinx.ext.autodoc
    - sphinx.ext.napoleon
    - sphinx_exercise
    - sphinx_proof
    - sphinx-mathjax-offline
  local_extensions:
    scripts.notebooks.extension: .
    scripts.site: .
    scripts.slides: .
  config:
    autodoc_default_options:
      # scikit-learn's metadata routing, which its own manual describes.
      exclude-members: >-
        get_metadata_routing, set_fit_request, set_partial_fit_request, set_predict_request,
        set_score_request, set_transform_request
      inherited-members: object, tuple, BaseException
    autodoc_member_order: bysource
    autodoc_typehints: none
    bibtex_default_style: author_year
    bibtex_reference_style: author_year
    copybutton_prompt_is_regexp: true
    copybutton_prompt_text: '>>> |\.\.\. |\.\.\.$'
    # A solution's title is then one word, and not a link that takes the click meant to open it.
    exercise_style: solution_follow_exercise
    html_context: {default_mode: auto}
    # Readers get the notebooks that scripts.notebooks derives, and not the sources.
    html_copy_source: false
    html_css_files: [design.css, book.css, enlarge.css, fit.css, search.css, print.css]
    html_js_files: [downloads.js, drawers.js, enlarge.js, fit.js, keyboard.js]
    # sphinx-proof would write an index of its own, to which nothing links.
    html_domain_indices: false
    # The contents take most of a page's time to build, and there are over 200 pages of source.
    html_sidebars: {"_modules/**": [navbar-logo.html, search-button-field.html]}
    html_static_path: [book/_static]
    # Every page in book/ is built, including the one on contributing, which is not in the contents.
    include_patterns: ["book/**"]
    # fit.js makes a formula a stop for the Tab key if it scrolls.
    mathjax3_config: {options: {menuOptions: {settings: {inTabOrder: false}}}}
    # So that the plans for a course can link to sections.
    myst_heading_anchors: 3
    napoleon_custom_sections: [[Attributes, params_style]]
    napoleon_use_param: false
    napoleon_use_rtype: false
    nb_execution_raise_on_error: true
    nb_merge_streams: true
    templates_path: [book/_templates]
    toc_object_entries_show_parents: hide
