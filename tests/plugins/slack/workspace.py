"""A workspace of any size, made up page by page."""


def channel(n):
    topic = {"value": f"Topic of project {n}", "creator": "", "last_set": 0}
    return {"id": f"C{n:010d}", "name": f"project-{n}", "is_private": False, "topic": topic}


def person(n):
    profile = {"display_name": f"Nick {n}", "real_name": f"Person {n}", "email": f"{n}@example.com"}
    return {"id": f"U{n:010d}", "name": f"person.{n}", "deleted": False, "profile": profile}


def pages(key, make, total, most=1000):
    def answer(request):
        start = int(request.form.get("cursor", 0))
        end = min(total, start + min(most, int(request.form["limit"])))
        cursor = {"next_cursor": str(end) if end < total else ""}
        return {"ok": True, key: [make(n) for n in range(start, end)], "response_metadata": cursor}

    return answer


def serve(upstream, *, channels, people, page=1000):
    def info(key, make):
        return lambda request: {"ok": True, key: make(int(request.form[key][1:]))}

    upstream.post("/api/conversations.list").handles(pages("channels", channel, channels, page))
    upstream.post("/api/users.list").handles(pages("members", person, people, page))
    upstream.post("/api/users.conversations").answers({"ok": True, "channels": []})
    upstream.post("/api/conversations.info").handles(info("channel", channel))
    upstream.post("/api/users.info").handles(info("user", person))
    upstream.post("/api/conversations.history").answers({"ok": True, "messages": []})
