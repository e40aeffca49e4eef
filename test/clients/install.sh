#!/bin/sh
# Installs the packages of bin/clients in the folder given, as a user would, with the programs that
# the tests here drive, and runs each package's own tests on the installed copy.
set -eu
root=$(cd "$(dirname "$0")/../.." && pwd)
python=$root/clients/python typescript=$root/clients/typescript
cd "$1"

"${PYTHON:-python3}" -m venv --system-site-packages --without-pip venv
venv/bin/python -m pip install --quiet --no-index "$root"/bin/clients/*.whl
cp "$python"/example.py "$python"/tests/*.py .
venv/bin/python -m unittest --quiet

pinned() { node -p "'$1@' + require('$typescript/package.json').devDependencies['$1']"; }
echo '{"type": "module"}' >package.json
npm install --prefer-offline --ignore-scripts --no-audit --no-fund --loglevel warn \
	"$root"/bin/clients/*.tgz "$(pinned @kubernetes/client-node)" "$(pinned @types/node)"
cp "$typescript"/example.ts "$typescript"/test/*.ts .
"$typescript"/node_modules/.bin/tsc --strict --skipLibCheck --module nodenext --types node ./*.ts
node --test --test-reporter dot client.test.js
