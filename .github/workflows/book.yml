name: Book

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:
    inputs:
      publish:
        description: Publish the HTML to GitHub Pages
        type: boolean
        default: false

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
          cache: pip
      - name: Set the address at which this repository's book is published
        run: |
          host="${GITHUB_REPOSITORY_OWNER,,}.github.io"
          name="${GITHUB_REPOSITORY#*/}"
          if [ "${name,,}" = "$host" ]; then name=""; fi
          echo "BOOK_URL=https://$host/$name" >> "$GITHUB_ENV"
      - run: bash .ci/run
      - uses: actions/upload-artifact@v6
        with:
          name: notebooks
          path: _build/html/notebooks/*.ipynb
      - uses: actions/upload-pages-artifact@v5
        with:
          path: _build/html

  publish:
    if: inputs.publish
    needs: check
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      contents: write
      id-token: write
      pages: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: notebooks
      - name: Put the students' notebooks on the branch from which Colab opens them
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          git init -q -b published-notebooks
          git add .
          git -c user.name="$GITHUB_ACTOR" -c user.email="$GITHUB_ACTOR@users.noreply.github.com" \
            commit -q -m "The notebooks of $GITHUB_SHA"
          gh auth setup-git
          git push --force "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" published-notebooks
      - id: deploy
        uses: actions/deploy-pages@v5
