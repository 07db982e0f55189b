- id: lnk-link-code
  name: Link Code
  description: Fails on errors that HEAD does not have. lnk-link-code must be on PATH.
  entry: lnk-link-code diagnostics --severity error
  args: [--since, HEAD]
  language: system
  pass_filenames: false
  require_serial: true
