"""Posts in a real browser."""

# Each would call `ran`, or load TRAP, which is a path on the test's own server.
HOSTILE = {
    "html": [
        "<p>a</p><script>ran()</script><script src=TRAP></script><img src=TRAP onerror=ran()>",
        "<p><svg onload=ran()><image href=TRAP /></svg><iframe src=TRAP srcdoc='<img src=TRAP>'></iframe>",
        "<p style='background:url(TRAP)' onmouseover=ran()>c</p><style>@import 'TRAP';</style>",
        "<p>d</p><link rel=stylesheet href=TRAP><object data=TRAP></object><embed src=TRAP><base href=TRAP>",
        "<p>e</p><video poster=TRAP autoplay><source src=TRAP></video><table background=TRAP><td>e</table>",
        "<p><a href=' jav&#x09;ascript:ran()' ping=TRAP>f</a><a href='data:text/html,f'>f</a></p>",
        "<p>g</p><details open ontoggle=ran()>g</details><input autofocus onfocus=ran() type=image src=TRAP>",
        "<p><math><mtext><table><mglyph><style><!--</style><img title='--><img src=TRAP onerror=ran()>'>",
        '<p>i</p><noscript><p title="</noscript><img src=TRAP onerror=ran()>"><form action=TRAP><button>i',
        f"<p><a href='http://a.example/&#{'9' * 5_000};'>&#{'9' * 5_000};</a></p>",
        "</div></article></main><p id=main class='banner' data-similar=TRAP data-reload-when-done>j</p>",
    ],
    "markdown": [
        "![a](TRAP) [a](javascript:ran()) <javascript:ran()> [a][1]\n\n[1]: JaVaScRiPt:ran()",
        '![b" onerror="ran()](TRAP "b\\" onload=\\"ran()") **b** <img src=TRAP onerror=ran()>',
        '```"><img src=TRAP onerror=ran()>\n</pre><script>ran()</script>\n```',
    ],
    "bbcode": [
        '[img]TRAP[/img] [img]TRAP" onerror="ran()[/img] [url=javascript:ran()]a[/url]',
        '[url=TRAP" onmouseover="ran()]b[/url] [color=red;background:url(TRAP)]b[/color]',
        '[quote="<img src=TRAP onerror=ran()>"]c[/quote] [code]</pre><script>ran()</script>[/code]',
        '<p>[youtube]"><img src=TRAP>[/youtube] [spoiler=<script>ran()</script>]d[/spoiler]</p>',
    ],
}
_ALLOWED = {"class", "dir", "href", "target", "rel", "tabindex"}
_WEB = {"http:", "https:"}
_ATTRIBUTES = "all => all.flatMap(one => one.getAttributeNames())"


def test_hostile_markup_runs_nothing_and_loads_nothing(serve, window, sample):
    """With the content security policy off, which would hide whatever the sanitiser let through."""
    client = serve(sample)
    trap = str(client.base_url.join("/api/status?trap"))
    bodies = [body.replace("TRAP", trap) for bodies in HOSTILE.values() for body in bodies]
    posts = [
        {"id": f"h{at}", "parent_id": "h0" if at else None, "created": "2024-01-01", "body": body}
        for at, body in enumerate(bodies)
    ]
    assert client.post("/api/posts", json=posts).status_code == 200
    tab, loaded = window(str(client.base_url.join("/")), bypass_csp=True), []
    tab.add_init_script("window.ran = () => window.hasRun = true")
    tab.on("request", lambda request: request.url.startswith(trap) and loaded.append(request.url))

    tab.goto("/threads/thread?id=h0")
    assert tab.locator("main article .posted").count() == len(bodies)
    inside = tab.locator(".posted *")
    inside.evaluate_all("all => all.forEach(one => one.dispatchEvent(new Event('mouseover')))")
    assert set(inside.evaluate_all(_ATTRIBUTES)) <= _ALLOWED
    assert set(tab.locator(".posted a").evaluate_all("all => all.map(a => a.protocol)")) <= _WEB
    assert tab.locator(".posted .banner").count() == 0
    assert (tab.evaluate("window.hasRun"), loaded) == (None, [])

    # Unsanitised, the first of them does both.
    tab.evaluate("body => document.body.insertAdjacentHTML('beforeend', body)", bodies[0])
    tab.wait_for_function("window.hasRun")
    assert loaded


def test_a_post_keeps_its_numbers_and_fits_a_phone(browse, sample):
    body = f"3. Cut\n4. Pot\n\n{'wide' * 99}\n\n{'|column' * 30}\n{'|--' * 30}\n\n![a leaf](/leaf.png)"
    post = {"id": "wide", "created": "2024-01-01", "body": body, "url": "https://forum.example/t/1"}
    tab = browse(sample, viewport={"width": 360, "height": 740})
    assert tab.request.post("/api/posts", data=[post]).ok
    tab.goto("/threads/thread?id=wide")
    assert tab.locator(".posted ol").evaluate("ol => [ol.start, getComputedStyle(ol).listStyleType]") == [
        3,
        "decimal",
    ]
    link = tab.get_by_role("link", name="Image: a leaf")
    assert link.get_attribute("href") == "https://forum.example/leaf.png"
    assert tab.evaluate("document.documentElement.scrollWidth") <= 360
