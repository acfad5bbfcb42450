// Alerts on the lines that the bot logs when it needs a person. They need no collector.
param name string
param location string
param workspaceId string
param email string

var rules = [
  {
    name: 'stopped-runs'
    description: 'A run has failed or is held, a step was interrupted, or a clean-up is failing. See `operator runs`.'
    pattern: '"alert":"(run-|step-|exit-|restored)'
    // The bot logs these once, so silence does not mean that someone has dealt with them.
    resolves: false
  }
  {
    name: 'stuck-outbox'
    description: 'A message has been waiting to be sent for over 15 minutes. Look for "send failed" in the log.'
    pattern: '"alert":"outbox-stuck"'
    resolves: true
  }
]

resource team 'Microsoft.Insights/actionGroups@2023-01-01' = {
  name: name
  location: 'global'
  properties: {
    enabled: true
    groupShortName: take(name, 12)
    emailReceivers: empty(email) ? [] : [{ name: 'team', emailAddress: email, useCommonAlertSchema: true }]
  }
}

resource alerts 'Microsoft.Insights/scheduledQueryRules@2023-12-01' = [
  for rule in rules: {
    name: '${name}-${rule.name}'
    location: location
    kind: 'LogAlert'
    properties: {
      description: rule.description
      enabled: true
      severity: 1
      scopes: [workspaceId]
      evaluationFrequency: 'PT5M'
      // Longer than the frequency, since a line takes minutes to reach the workspace.
      windowSize: 'PT15M'
      autoMitigate: rule.resolves
      muteActionsDuration: rule.resolves ? null : 'PT15M'
      // A new workspace may not have the table yet.
      skipQueryValidation: true
      criteria: {
        allOf: [
          {
            query: 'AppServiceConsoleLogs | where ResultDescription matches regex \'${rule.pattern}\''
            timeAggregation: 'Count'
            operator: 'GreaterThan'
            threshold: 0
          }
        ]
      }
      actions: { actionGroups: [team.id] }
    }
  }
]
