"""Reading pages without a browser."""

from selectolax.lexbor import LexborHTMLParser


def read(client, address):
    response = client.get(address)
    assert response.status_code == 200, address
    return LexborHTMLParser(response.text)


def total(client, address):
    return int(read(client, address).css_first("[data-total]").attributes["data-total"])


def links(client, address):
    return [link.attributes["href"] for link in read(client, address).css(".rows .title a")]
