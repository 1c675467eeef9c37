"""The writers' lock, and what a writer checks first."""

CONSTRAINTS = {
    "Entity": "CREATE CONSTRAINT kbc_entity_key IF NOT EXISTS FOR (e:Entity) REQUIRE e.key IS UNIQUE",
    "KbcRun": "CREATE CONSTRAINT kbc_run_id IF NOT EXISTS FOR (r:KbcRun) REQUIRE r.id IS UNIQUE",
}

# The labels that need no new constraint. A user's plain index on Entity.key rules one out, and is as fast to search.
PREPARED_LABELS = """
SHOW INDEXES YIELD name, type, entityType, labelsOrTypes, properties, owningConstraint
WHERE type = 'RANGE' AND entityType = 'NODE' AND (
    labelsOrTypes + properties = ['KbcRun', 'id'] AND owningConstraint IS NOT NULL
    OR labelsOrTypes + properties = ['Entity', 'key'] AND (owningConstraint IS NOT NULL OR name <> 'kbc_entity_key')
)
RETURN labelsOrTypes[0]
"""

# Never committed. The uniqueness constraint makes a second writer wait, and a dead writer's lock dies with it.
LOCK = "CREATE (:KbcRun {id: 'lock'})"

DATABASE_NAME = "CALL db.info() YIELD name RETURN name"

HOLDER = """
SHOW TRANSACTIONS YIELD database, metaData, status, startTime
WHERE database = $database AND metaData.kbc_lock IS NOT NULL AND status = 'Running'
RETURN metaData.kbc_lock ORDER BY startTime LIMIT 1
"""

# The transactions of one writer, or of any, that could still commit.
OPEN_WRITES = """
SHOW TRANSACTIONS YIELD transactionId, database, metaData, status, currentQuery
WHERE database = $database AND metaData.kbc_writer = coalesce($writer, metaData.kbc_writer)
    AND (currentQuery <> '' OR NOT status STARTS WITH 'Terminated')
RETURN transactionId
"""

TERMINATE = "TERMINATE TRANSACTIONS $ids"

NEWEST_FORMAT = "MATCH (r:KbcRun) RETURN max(toIntegerOrNull(r.format))"

# Only the lock's holder writes, so to it any other run that is still running has died.
MARK_INTERRUPTED = "MATCH (r:KbcRun {state: 'running'}) SET r.state = 'interrupted'"
