releases:
- {name: db, namespace: format2-kept, chart: ../db}
