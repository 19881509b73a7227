# Settings for `medianmodel book`, which executes the notebooks and builds in a staging folder.
title: The Median Probability Model
author: the medianmodel contributors
copyright: "2026"
only_build_toc_files: true

execute:
  execute_notebooks: "off"

parse:
  myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath]

bibtex_bibfiles: [book/references.bib]

html:
  home_page_in_navbar: true

launch_buttons:
  notebook_interface: jupyterlab

latex:
  latex_engine: xelatex
  use_jupyterbook_latex: false
  latex_documents:
    targetname: medianmodel.tex

sphinx:
  recursive_update: true
  local_extensions:
    use_make_book: book/_ext
    author_year: book/_ext
    mend_theme: book/_ext
    public_names: book/_ext
    search_items: book/_ext
    print_edition: book/_ext
  extra_extensions:
    - sphinx.ext.autodoc
    - sphinx.ext.githubpages
    - sphinx.ext.napoleon
    - sphinx-mathjax-offline
    - sphinx_exercise
    - sphinx_proof
  config:
    autodoc_member_order: bysource
    autodoc_typehints: description
    autodoc_typehints_description_target: documented_params
    bibtex_default_style: author_year
    bibtex_reference_style: round
    default_role: literal
    html_css_files: [book.css, moving.css]
    html_js_files: [[book.js, {defer: defer}], [moving.js, {defer: defer}]]
    html_static_path: [book/_static]
    html_theme_options:
      # Without this, the phone menu is dead and the search box is doubled.
      navbar_persistent: []
    latex_additional_files: [book/_ext/print_edition.sty]
    latex_domain_indices: false
    latex_elements:
      papersize: a4paper
      pointsize: 11pt
      figure_align: H
      fncychap: ""
      fvset: \fvset{fontsize=\small}
      makeindex: ""
      printindex: ""
      preamble: \usepackage{print_edition}
    latex_table_style: [booktabs]
    latex_use_xindy: false
    myst_heading_anchors: 3
    nb_code_prompt_hide: Hide code
    nb_code_prompt_show: Show code
    nb_render_markdown_format: myst
    # What a reader may search for, though no heading has it.
    search_names:
      SA-HPM: notebooks/annealing_theory#the-algorithm
      BAS: book/from_r#coming-from-r-or-jasp
      BayesVarSel: book/from_r#coming-from-r-or-jasp
      BMS: book/from_r#coming-from-r-or-jasp
      JASP: book/from_r#coming-from-r-or-jasp
    toc_object_entries_show_parents: hide
