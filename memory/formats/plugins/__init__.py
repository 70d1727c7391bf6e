"""Readers of other memory plugins' stores.

They follow each plugin's source code, and are tested on stores built to match it. The memories have the author `agent`.
Personas, and what a plugin keeps about the user or marks as global, are user-wide. Other memories go to the project
that they name, or else to the import's, or else to one named `imported`. Conversations are treated like a log that
names no folder. A database is read with its write-ahead log, so the plugin may stay installed. In a folder, a file that
only copies a database or a host's log is skipped.

- @lmzhen/dsh-evolution: `memories/MEMORY.md`, `USER.md` and `evolution/pending-state.json`. `USER.md` gives
  preferences. Unapproved additions stay pending, and other unapproved edits are skipped.
- chenzheshushi-commits/dsh-evolve: `storages/evolve_memory.json`. Importance 1, 2 and 3 become 0.25, 0.5 and 0.75.
  Project, tags, pins, expiry and status carry over.
- ZK-Andy/dsh-continual-evolve: `evolve/**/harness_state.json`. Local entries stay in their session. Its later SQLite
  store is not read.
- Atman-Angle/dsh-evolve: `evolve/experiences/experiences.jsonl`. Procedures and failure patterns become lessons.
  Candidates are active, validating ones pending, and discovered and deprecated ones archived.
- madage/dsh-self-improved: `memory/memory.db`, `conversations/` and `persona/`. Importance is divided by 10. Decayed
  rows are active, since that plugin lets everything decay. Corrections and persona versions keep their chain.
- TencentDB Agent Memory: `vectors.db`, `records/`, `conversations/`, `scene_blocks/` and `persona.md` in
  `memory-tdai/`. Priority is divided by 100, and -1 becomes 1. Persona rows become preferences, episodic rows events,
  and the scene a tag.
"""
