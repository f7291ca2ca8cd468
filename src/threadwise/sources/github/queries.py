"""The GraphQL queries. At the largest `$size`, none touches 3,000 nodes."""

_PAGE = "pageInfo { hasNextPage endCursor }"
_POST = "url body createdAt upvoteCount author { __typename login ... on User { databaseId } }"
_COMMENT = f"id databaseId {_POST} isAnswer isMinimized deletedAt"
_ABOUT = "number title closed locked category { name slug isAnswerable } labels(first: 20) { nodes { name } }"
_COMMENTS = f"""comments(first: $size, after: $after) {{
  {_PAGE}
  nodes {{ {_COMMENT} replies(first: $size) {{ {_PAGE} nodes {{ {_COMMENT} }} }} }}
}}"""

DISCUSSIONS = f"""query Discussions($owner: String!, $name: String!, $size: Int!, $after: String) {{
  repository(owner: $owner, name: $name) {{
    databaseId
    hasDiscussionsEnabled
    discussions(first: $size, after: $after, orderBy: {{field: UPDATED_AT, direction: DESC}}) {{
      {_PAGE}
      nodes {{ {_ABOUT} updatedAt upvoteCount answerChosenAt comments {{ totalCount }} }}
    }}
  }}
}}"""

DISCUSSION = f"""query Discussion(
  $owner: String!, $name: String!, $number: Int!, $size: Int!, $after: String
) {{
  repository(owner: $owner, name: $name) {{
    databaseId
    hasDiscussionsEnabled
    discussion(number: $number) {{ {_ABOUT} {_POST} {_COMMENTS} }}
  }}
}}"""

REPLIES = f"""query Replies($id: ID!, $size: Int!, $after: String) {{
  node(id: $id) {{
    ... on DiscussionComment {{ replies(first: $size, after: $after) {{ {_PAGE} nodes {{ {_COMMENT} }} }} }}
  }}
}}"""

_WRITTEN = """url body createdAt author { __typename login ... on User { databaseId } }
  reactionGroups { content reactors { totalCount } }"""


def _issue(comments: str) -> str:
    return f"""number title closed closedAt locked stateReason updatedAt {_WRITTEN}
      labels(first: 20) {{ nodes {{ name }} }} duplicateOf {{ number repository {{ databaseId }} }}
      comments({comments}) {{ {_PAGE} totalCount nodes {{ id fullDatabaseId isMinimized {_WRITTEN} }} }}"""


ISSUES = f"""query Issues($owner: String!, $name: String!, $size: Int!, $after: String) {{
  repository(owner: $owner, name: $name) {{
    databaseId
    hasIssuesEnabled
    issues(first: $size, after: $after, orderBy: {{field: UPDATED_AT, direction: DESC}}) {{
      {_PAGE}
      nodes {{ {_issue("first: 20")} }}
    }}
  }}
}}"""

ISSUE = f"""query Issue($owner: String!, $name: String!, $number: Int!, $size: Int!, $after: String) {{
  repository(owner: $owner, name: $name) {{
    databaseId
    hasIssuesEnabled
    issue(number: $number) {{ {_issue("first: $size, after: $after")} }}
  }}
}}"""
