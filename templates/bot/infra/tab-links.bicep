// Teams knows a published app by another id than its manifest's. `atk publish` learns that id and hands it to the bot.
param name string
param publishedAppId string

resource site 'Microsoft.Web/sites@2023-12-01' existing = {
  name: name
}

module settings 'settings.bicep' = {
  name: '${name}-tab-links'
  params: {
    siteName: site.name
    initial: {}
    current: list('${site.id}/config/appsettings', site.apiVersion).properties
    managed: { TEAMS_APP_PUBLISHED_APP_ID: publishedAppId }
  }
}
