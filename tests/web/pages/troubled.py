"""A synthetic forum in which everything that the health report looks for has gone wrong."""

import random
from datetime import UTC, datetime, timedelta

from threadwise.posts import Post, to_table

END = datetime(2024, 6, 30, 12, 30, tzinfo=UTC)
NAMES = {
    "zq-founder": "Ottoline Vexley",
    "zq-lone": "Brannock Thistlewaite",
    "zq-leaver": "Ysolde Quarrington",
    "zq-newcomer": "Fennimore Ashgrave",
    **{f"zq-member{number}": f"Pellinore Wexcombe{'x' * number}" for number in range(6)},
}
_SUBJECTS = {
    "Heating": ("Why is my radiator cold?", "radiator boiler valve pressure thermostat"),
    "Bikes": ("Why does the chain that Ottoline Vexley fitted skip?", "chain cassette derailleur gear pedal"),
    "Garden": ("How do I get moss out of a lawn, @zq-lone?", "moss lawn grass rake seed"),
}


def _answerer(category, day, chance):
    if category == "Garden":
        return "zq-lone" if day > 180 or chance.random() < 0.5 else None
    if category == "Heating" and day < 30 and chance.random() < 0.85:
        return None
    if day > 200 and chance.random() < 0.7:
        return "zq-founder"
    if category == "Bikes" and chance.random() < 0.8:
        return "zq-leaver" if day > 30 else "zq-newcomer"
    return f"zq-member{chance.randrange(6)}"


def troubled_posts():
    chance, posts = random.Random(0), []
    for day in range(560):
        heating = 1 if day < 30 else 0.5 if day < 90 else 0.1
        rates = {"Heating": heating, "Bikes": 0.35 if day < 370 else 1.3, "Garden": 0.2}
        for category, (title, words) in _SUBJECTS.items():
            for _ in range(int(rates[category] + chance.random())):
                id, asked = f"zq-{len(posts)}", END - timedelta(day, hours=chance.uniform(3, 20))
                asked, url = asked.replace(microsecond=0), f"https://beer.stackexchange.com/q/{len(posts)}"
                details = {"title": title, "body": words, "category": category, "url": url}
                posts.append(Post(id, None, f"zq-asker{len(posts)}", asked, **details))
                if user := _answerer(category, day, chance):
                    score = chance.randrange(3) + 3 * (user == "zq-member1")
                    details = {"body": words, "score": score, "author_name": NAMES[user], "url": url}
                    posts.append(Post(f"{id}r", id, user, asked + timedelta(hours=2), **details))
    # They have stopped answering, but are still about.
    posts.append(
        Post("zq-last", None, "zq-leaver", END, title="Why is my radiator cold?", category="Heating")
    )
    return to_table(posts)
