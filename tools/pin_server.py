"""Print the pinned sums of Maven artifacts and all that they need. Needs Maven.

python tools/pin_server.py org.neo4j:neo4j:5.26.30 org.neo4j.client:neo4j-browser:5.24.0 > kbc.graph.server.jars.sha256
python tools/pin_server.py org.neo4j:neo4j:2026.08.1 > tests/neo4j-2026.sha256
"""

import hashlib
import subprocess
import sys
import tempfile
from pathlib import Path

POM = """<project><modelVersion>4.0.0</modelVersion>
<groupId>kbc</groupId><artifactId>server</artifactId><version>0</version><dependencies>{}</dependencies></project>"""
DEPENDENCY = "<dependency><groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version></dependency>"


def main(*artifacts: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        dependencies = (DEPENDENCY.format(*artifact.split(":")) for artifact in artifacts)
        Path(folder, "pom.xml").write_text(POM.format("".join(dependencies)))
        options = ["-DincludeScope=runtime", "-Dmdep.useRepositoryLayout=true", "-DoutputDirectory=jars"]
        command = ["mvn", "-q", "-B", "dependency:copy-dependencies", *options]
        subprocess.run(command, cwd=folder, check=True, stdout=sys.stderr)
        root = Path(folder, "jars")
        for jar in sorted(root.rglob("*.jar")):
            print(f"{hashlib.sha256(jar.read_bytes()).hexdigest()}  {jar.relative_to(root).as_posix()}")


if __name__ == "__main__":
    main(*sys.argv[1:])
