"""Show a docstring's examples as code. Markdown would take their `>>>` for three levels of quotation."""

import re
import textwrap

from markdown import Extension
from markdown.preprocessors import Preprocessor

EXAMPLE = re.compile(r"^>>> .*(?:\n.+)*", re.MULTILINE)
AFTER_FENCED_CODE = 24  # a priority, so that examples in fences are left alone


class IndentExamples(Preprocessor):
    def run(self, lines):
        return EXAMPLE.sub(lambda found: textwrap.indent(found[0], "    "), "\n".join(lines)).split("\n")


class Doctests(Extension):
    def extendMarkdown(self, md):
        md.preprocessors.register(IndentExamples(md), "doctests", AFTER_FENCED_CODE)


def on_config(config):
    config.markdown_extensions.append(Doctests())
