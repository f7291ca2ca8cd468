"""A synthetic Discourse that lists, pages and refuses as the API's description and source say."""

import json
import re
from copy import deepcopy
from datetime import UTC, datetime, timedelta
from itertools import count

from tests.sources.services.loopback import Reply, Server

KEY = "synthetic-discourse-key"
PUBLIC, STAFF, UNLISTED_CATEGORY = 5, 6, 7
CATEGORIES = {
    PUBLIC: {"id": PUBLIC, "name": "Support", "slug": "support", "read_restricted": False},
    STAFF: {"id": STAFF, "name": "Staff", "slug": "staff", "read_restricted": True},
    UNLISTED_CATEGORY: {"id": UNLISTED_CATEGORY, "name": "Board", "slug": "board", "read_restricted": True},
}


def refusal(status, kind):
    return Reply({"errors": ["No."], "error_type": kind}, status)


class MockDiscourse(Server):
    def __init__(self, folder=""):
        super().__init__()
        self.folder, self.topics, self.needs_login = folder, {}, False
        self.categories, self.muted_categories, self.muted_tags = deepcopy(CATEGORIES), set(), set()
        # Settings: 403 and 410 in place of 404, the most threads a page, and the last page that is served.
        self.detailed_404, self.page_size, self.last_page = False, 30, 2000
        # The paths that the key's scopes leave out, and how many more requests it is good for.
        self.unscoped, self.key_lasts = "nothing", float("inf")
        # Whether /posts.json is served, keeps to a window of 50 ids as it once did, and shows accepted marks.
        self.lists_posts, self.has_window, self.lists_marks = True, False, True
        # When each user's ban ends, by their number.
        self.bans = {"suspended": {}, "silenced": {}}
        # The tags that only staff may see, and from how many posts a thread no longer lists their ids.
        self.staff_tags, self.longest_stream = set(), 10_000
        self._ids, self._clock = count(1), count()

    def add_category(self, number, **fields):
        entry = {"id": number, "name": f"Room {number}", "slug": f"room{number}", "read_restricted": False}
        self.categories[number] = entry | fields
        return number

    def add_saved(self, folder):
        """Threads that were saved from a real forum."""
        for file in folder.glob("*.json"):
            topic = json.loads(file.read_bytes())
            topic["posts"], topic["bumped_at"] = topic.pop("post_stream")["posts"], topic["last_posted_at"]
            self.topics[topic["id"]] = topic
            self.add_category(topic["category_id"])

    def add_topic(self, replies=1, **fields):
        number = len(self.topics) + 1
        self.topics[number] = {
            "id": number,
            "title": f"Question {number}",
            "slug": f"question-{number}",
            "archetype": "regular",
            "category_id": PUBLIC,
            "visible": True,
            "posts": [],
        } | fields
        for _ in range(replies + 1):
            self.add_post(number)
        return number

    def add_post(self, number, **fields):
        topic, id = self.topics[number], next(self._ids)
        time = datetime(2024, 1, 1, tzinfo=UTC) + timedelta(hours=6 * next(self._clock))
        topic["bumped_at"] = topic["created_at"] = time.isoformat().replace("+00:00", "Z")
        post = {
            "id": id,
            "topic_id": number,
            "post_number": len(topic["posts"]) + 1,
            "post_type": 1,
            "user_id": id % 5 + 1,
            "username": f"user{id % 5}",
            "created_at": topic["bumped_at"],
            "cooked": f"<p>Text {id}</p>",
            "score": 99.5,
            "actions_summary": [],
            "accepted_answer": False,
        } | fields
        topic["posts"].append(post)
        return post

    def answer(self, request):
        if not request.path.startswith(f"{self.folder}/"):
            return super().answer(request)
        path, key = request.path.removeprefix(self.folder), request.headers.get("Api-Key")
        self.key_lasts -= bool(key)
        if key and (key != KEY or self.key_lasts < 0 or re.match(self.unscoped, path)):
            return refusal(403, "invalid_access")
        if self.needs_login and not key:
            return refusal(403, "not_logged_in")
        if path == "/site.json":
            shown = [number for number in self.categories if self._may_see(number, key)]
            return {"categories": [self._category(number) for number in shown if number != UNLISTED_CATEGORY]}
        if match := re.fullmatch(r"/c/(\d+)/show\.json", path):
            if int(match[1]) not in self.categories:
                return refusal(404, "not_found")
            may_see = self._may_see(int(match[1]), key)
            return {"category": self._category(int(match[1]))} if may_see else refusal(403, "invalid_access")
        if match := re.fullmatch(r"(?:/c/[\w/]+/(\d+)/l|/tag/(\w+)/l)?/latest\.json", path):
            return self._list(request, match[1] and int(match[1]), match[2], key)
        if path == "/tag_groups.json":
            return self.tag_groups() if key else refusal(403, "not_logged_in")
        if path == "/tags.json":
            names = {name for topic in self._readable(key) for name in _names(self._seen(topic, key))}
            return {"tags": [{"id": name, "text": name} for name in names], "extras": {"categories": []}}
        if path == "/posts.json" and self.lists_posts:
            return self._posts(int(request.get("before", 0)), key)
        if key and (match := re.fullmatch(r"/admin/users/list/(suspended|silenced)\.json", path)):
            users = [{"id": id, f"{match[1]}_till": end} for id, end in self.bans[match[1]].items()]
            return users[100 * (int(request.get("page")) - 1) :][:100]
        if match := re.fullmatch(r"/t/(\d+)(/posts)?\.json", path):
            wanted, page = match[2] and request.values("post_ids[]"), int(request.get("page", 1))
            return self._topic(self.topics.get(int(match[1])), wanted, page, key)
        return refusal(404, "not_found")

    def tag_groups(self):
        """A tag that is also in a group for everyone is public. Older forums give names and no numbers."""
        staff = [{"id": 1, "name": name, "slug": name} for name in [*self.staff_tags, "shared"]]
        return {
            "tag_groups": [
                {"tags": staff, "permissions": {"3": 1}},
                {"tag_names": ["shared"], "permissions": {"everyone": 3, "staff": 1}},
            ]
        }

    def _seen(self, topic, key):
        if key or not self.staff_tags:
            return topic
        return topic | {"tags": [name for name in _names(topic) if name not in self.staff_tags]}

    def _may_see(self, category, key):
        return bool(key) or not self.categories[category]["read_restricted"]

    def _may_read(self, topic, key):
        return bool(key) or (topic["archetype"] == "regular" and self._may_see(topic["category_id"], key))

    def _readable(self, key):
        return [
            self._seen(topic, key)
            for topic in self.topics.values()
            if not topic.get("gone") and self._may_read(topic, key)
        ]

    def _category(self, number):
        topics = [topic for topic in self.topics.values() if topic["category_id"] == number]
        return self.categories[number] | {
            "notification_level": int(number not in self.muted_categories),
            "topic_count": len(topics),
            "post_count": sum(len(topic["posts"]) for topic in topics),
        }

    def _topic(self, topic, wanted, page, key):
        if not topic or topic.get("gone"):
            return refusal(410 if topic and self.detailed_404 else 404, "not_found")
        if not self._may_read(topic, key):
            return refusal(403, "invalid_access") if self.detailed_404 else refusal(404, "not_found")
        if wanted:
            return {
                "post_stream": {"posts": [post for post in topic["posts"] if str(post["id"]) in wanted[:20]]}
            }
        if len(posts := topic["posts"]) >= self.longest_stream:
            stream = {"posts": posts[20 * (page - 1) :][:20], "isMegaTopic": True, "lastId": posts[-1]["id"]}
            return _summary(topic) | {"post_stream": stream}
        return as_json(self._seen(topic, key), 20)

    def _list(self, request, category, tag, key):
        page, size = int(request.get("page", 0)), min(int(request.get("per_page", 30)), self.page_size)
        if page > self.last_page:
            return refusal(400, "invalid_parameters")
        if category and not self._may_see(category, key):
            return refusal(404, "not_found")
        before = (datetime.now(UTC) - timedelta(days=int(request.get("bumped_before", 0)))).isoformat()

        def is_shown(topic):
            own, tags = topic["category_id"], [str(name) for name in topic.get("tags", ())]
            parent = self.categories.get(own, {}).get("parent_category_id")
            return (
                (topic["visible"] or key)
                and topic["bumped_at"] < before
                and (category is None or category in (own, parent))
                and (tag is None or tag in tags)
                and (own == category or not {own, parent} & self.muted_categories)
                and not self.muted_tags.intersection(tags)
            )

        topics = [topic for topic in self._readable(key) if is_shown(topic)]
        topics.sort(key=lambda topic: (topic.get("pinned", False), topic["bumped_at"]), reverse=True)
        more = {"more_topics_url": f"/latest?page={page + 1}"} if len(topics) > size * (page + 1) else {}
        if tag:
            tagged = sum(tag in _names(topic) for topic in self._readable(key))
            more["tags"] = [{"id": 1, "name": tag, "topic_count": tagged}]
        return {"topic_list": {"topics": list(map(_summary, topics[size * page :][:size])), **more}}

    def _posts(self, before, key):
        last = max((post["id"] for topic in self.topics.values() for post in topic["posts"]), default=0)
        top = before - (not self.has_window) if before else last
        found = [
            (post, topic)
            for topic in self._readable(key)
            if topic["visible"] and topic["archetype"] == "regular"
            for post in topic["posts"]
            if (top - 50 if self.has_window else 0) < post["id"] <= top
            and post["post_type"] == 1
            and not (post.get("hidden") or post.get("deleted_at"))
        ]
        found.sort(key=lambda pair: -pair[0]["id"])
        return {
            "latest_posts": [
                {name: value for name, value in post.items() if self.lists_marks or name != "accepted_answer"}
                | {"category_id": topic["category_id"], "topic_id": topic["id"]}
                for post, topic in found[:50]
            ]
        }


def as_json(topic, posts=None):
    stream = [post["id"] for post in topic["posts"]]
    return _summary(topic) | {"post_stream": {"posts": topic["posts"][:posts], "stream": stream}}


def _names(topic):
    return [tag if isinstance(tag, str) else tag["name"] for tag in topic.get("tags", ())]


def _summary(topic):
    return {name: value for name, value in topic.items() if name != "posts"} | {
        "posts_count": sum(post["post_type"] != 4 and not post.get("deleted_at") for post in topic["posts"]),
        "last_posted_at": None,
        "has_accepted_answer": any(post["accepted_answer"] for post in topic["posts"]),
    }
