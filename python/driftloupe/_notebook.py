"""A result's page within a notebook, or within a site that is built from one."""

import html

# It runs in the host's page. Without scripts, the frame keeps its first height and scrolls.
_FIT = (
    "const page = this.contentDocument?.documentElement;"
    "if (page?.querySelector('main')) {"
    "this.previousSibling.hidden = true;"
    "new ResizeObserver(() => { this.style.height = page.offsetHeight + 'px' }).observe(page) }"
)
_STYLE = "display:block;width:100%;height:480px;max-height:720px;border:0"


def framed(page: str, headline: str, summary: str) -> str:
    """A frame keeps the styles of either page from the other, and lets this one run no script.

    The line before it is for viewers that remove frames.
    """
    page, headline, summary = map(html.escape, (page, headline, summary))
    return (
        f'<div><p class="tex2jax_ignore mathjax_ignore"><b>{headline}</b> {summary}</p>'
        f'<iframe title="{headline}" sandbox="allow-same-origin" style="{_STYLE}" '
        f'onload="{html.escape(_FIT)}" srcdoc="{page.replace(chr(10), "&#10;")}"></iframe></div>'
    )
