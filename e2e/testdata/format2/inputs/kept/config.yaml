{apiVersion: kdag.dev/v1, kind: Config, keep: [{kind: ConfigMap, name: by-config}]}
