"""The pages of the site, as Markdown. build_site.py hands them to the generator."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
