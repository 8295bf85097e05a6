#!/usr/bin/env bash
# dist.sh BUILD VERSION: packs the sources as BUILD/tracepipe-VERSION.tar.gz.
set -euo pipefail
shopt -s nullglob

name=tracepipe-$2
mkdir -p "$1"

# The top level is listed, so that traces and profiles left lying there stay out.
tar --create --gzip --file "$1/$name.tar.gz" --transform "s,^,$name/,S" \
    --sort=name --owner=0 --group=0 --numeric-owner \
    --exclude=node_modules --exclude=__pycache__ --exclude=.mypy_cache \
    -- .ci .clang-format .clang-tidy .flake8 .gitignore .mypy.ini \
    LICENSE Makefile *.md docs lib schemas scripts tests tools
echo "Wrote $1/$name.tar.gz"
