"""The writers' lock, and what a writer checks first."""

CONSTRAINTS = {
    "kbc_entity_key": "CREATE CONSTRAINT kbc_entity_key IF NOT EXISTS FOR (e:Entity) REQUIRE e.key IS UNIQUE",
    "kbc_run_id": "CREATE CONSTRAINT kbc_run_id IF NOT EXISTS FOR (r:KbcRun) REQUIRE r.id IS UNIQUE",
}
CONSTRAINT_NAMES = "SHOW CONSTRAINTS YIELD name RETURN name"

# Never committed. The uniqueness constraint makes a second writer wait, and a dead writer's lock dies with it.
LOCK = "CREATE (:KbcRun {id: 'lock'})"

NEWEST_FORMAT = "MATCH (r:KbcRun) RETURN max(toIntegerOrNull(r.format))"

# Only the lock's holder writes, so to it any other run that is still running has died.
MARK_INTERRUPTED = "MATCH (r:KbcRun {state: 'running'}) SET r.state = 'interrupted'"
