from tests.harness.stage import built_once


@built_once
def one(team):
    member = team.member("one")
    member.do("add", "Deploy with make ship.")
    return member


@built_once
def two(team, one):
    """A second machine, in step with the first, that has its own name for the project."""
    one.sync()
    member = team.member("two", project="store")
    member.sync()
    member.do("approve", "all")
    return member
