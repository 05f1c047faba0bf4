apiVersion: v1alpha
kind: CronJob
metadata: { name: backup }
spec:
  schedule: "30 2 * * *"
  target: { all: true }
  steps:
    - directory: { path: "{{ home }}/backups", mode: "0700" }
    # Naming each by its weekday keeps the last seven.
    - name: archive
      shell:
        run: tar czf .new -C ../www . && mv .new {{ facts.date_time.weekday }}.tar.gz
        cwd: "{{ home }}/backups"
