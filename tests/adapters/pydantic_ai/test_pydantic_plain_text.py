from pydantic_ai import Agent

from search_replace import MemoryFiles
from search_replace_pydantic_ai import SearchReplace


def test_files_are_sent_as_a_string_since_some_servers_take_no_parts(server):
    server.respond = lambda _: "Done."
    edits = SearchReplace(MemoryFiles({"a.py": "x = 1\n"}), files=["a.py"])
    agent = Agent("openai-chat:scripted", capabilities=[edits])
    agent.run_sync("Again.", message_history=agent.run_sync("Look.").all_messages())
    contents = [message["content"] for message in server.bodies[-1]["messages"]]
    assert all(isinstance(content, str) for content in contents)
    assert sum("x = 1" in content for content in contents) == 1
