apiVersion: v2
name: notes
version: 1.0.0
appVersion: "1"
