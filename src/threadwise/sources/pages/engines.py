"""Where the common forum engines put the parts of a post. The general method needs none of this."""

from typing import NamedTuple


class Engine(NamedTuple):
    """CSS selectors. Each `body` is particular enough to match on no other engine's pages."""

    post: str
    body: str
    author: str = ""
    quote: str = ""
    extra: str = ""
    accepted: str = ""


ENGINES = {
    "Discourse": Engine(
        ".crawler-post, .topic-post",
        ".crawler-post > .post, .topic-post .cooked",
        ".creator [itemprop=name], .names .username",
        extra=".lightbox-wrapper .meta",
    ),
    "phpBB": Engine(
        "div.post[id^=p]",
        "div.post[id^=p] .postbody div.content",
        ".author .username, .author .username-coloured",
    ),
    "XenForo 2": Engine(
        "article.message", "article.message .message-body", ".message-name", accepted=".message--solution"
    ),
    "XenForo 1": Engine("li.message", "li.message blockquote.messageText", ".userText .username"),
    "vBulletin 3 and 4": Engine(
        "li[id^=post_], table[id^=post]",
        "div[id^=post_message_]",
        ".bigusername, .username_container .username",
        quote="div[id^=post_message_] div[style*=margin]:has(> .smallfont + table td.alt2)",
    ),
    "vBulletin 5": Engine("li.b-post", "li.b-post .js-post__content-text", ".author"),
    "Invision": Engine(
        "article[id^=elComment_]",
        "article[id^=elComment_] [data-role=commentContent]",
        "aside .cAuthorPane_author strong, .ipsEntry__username",
        accepted=".ipsComment_solved",
    ),
    "SMF": Engine(
        ".post_wrapper, #quickModForm > table > tbody > tr",
        "#quickModForm .post > .inner, #quickModForm td > div.post",
        ".poster h4, .poster_info > b",
        quote=".quoteheader",
    ),
    "Vanilla": Engine(
        ".ItemDiscussion, .ItemComment",
        ".ItemDiscussion .Item-Body .Message, .ItemComment .Item-Body .Message",
        ".Author .Username",
        accepted=".AcceptedAnswers .ItemComment, .QnA-Item-Accepted",
    ),
    "MyBB": Engine("div.post[id^=post_]", ".post_body[id^=pid_]", ".author_information .largetext"),
    "Flarum": Engine("article", "article [class~=Post-body]", ".PostUser-name"),
    "WoltLab": Engine("article.wbbPost", "article.wbbPost .messageText", ".messageAuthor .username"),
    "NodeBB": Engine("[component=post]", "[component=post] [component='post/content']", "a[data-username]"),
    "Askbot": Engine(
        ".js-question, .js-answer",
        ".js-post .post-body .js-editable-content",
        extra=".js-post-comments",
        accepted=".js-accepted-answer",
    ),
    "Stack Exchange": Engine(
        "#question, .answer",
        "#question .js-post-body, .answer .js-post-body, .postcell .post-text, .answercell .post-text",
        ".post-signature:last-child .user-details > a",
        extra=".comments, .js-post-notice",
        accepted=".accepted-answer",
    ),
}
