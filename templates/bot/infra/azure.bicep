@description('Names every resource, and is part of public host names, so it must be unique across Azure.')
@minLength(4)
@maxLength(40)
param name string

param location string = resourceGroup().location

@description('B1 is the smallest plan with Always On, which deadlines and retries need.')
param appServiceSku string

param teamsAppId string

@description('The Entra app that signs people in to the tab, if there is one.')
param tabClientId string = ''

@description('The URL of a PostgreSQL database of your own. When given, no database server is created.')
@secure()
param databaseUrl string = ''

@description('How the bot signs in to the database in databaseUrl.')
@allowed(['password', 'entra'])
param databaseAuth string = 'password'

@description('Gives the new database server no public address. Azure cannot change this once the server exists.')
param privateDatabase bool = false

@description('Who is mailed about a stopped run or a stuck outbox. With none, alerts show only in the portal.')
param alertEmail string = ''

// The bot is this identity to both Teams and PostgreSQL, so there is no secret to store or rotate.
resource identity 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31' = {
  name: name
  location: location
}

module database 'database.bicep' = if (empty(databaseUrl)) {
  name: '${name}-database'
  params: {
    name: name
    location: location
    identityName: identity.name
    identityPrincipalId: identity.properties.principalId
    isPrivate: privateDatabase
  }
}

module app 'app.bicep' = {
  name: '${name}-app'
  params: {
    name: name
    location: location
    sku: appServiceSku
    identityId: identity.id
    subnetId: empty(databaseUrl) ? database.outputs.appSubnetId : ''
    // Written only when missing: a provision must not undo a move to a restored database.
    initialSettings: empty(databaseUrl) ? { DATABASE_URL: database.outputs.url, DATABASE_AUTH: 'entra' } : {}
    managedSettings: union(
      {
        NODE_ENV: 'production'
        BOT_TYPE: 'UserAssignedMSI'
        CLIENT_ID: identity.properties.clientId
        TENANT_ID: identity.properties.tenantId
        TEAMS_APP_ID: teamsAppId
        WEBSITE_RUN_FROM_PACKAGE: '1'
        // The bot drains for up to 25 seconds; App Service would otherwise kill it after 5.
        WEBSITES_CONTAINER_STOP_TIME_LIMIT: '30'
      },
      empty(tabClientId) ? {} : { TAB_CLIENT_ID: tabClientId },
      empty(databaseUrl) ? {} : { DATABASE_URL: databaseUrl, DATABASE_AUTH: databaseAuth }
    )
  }
}

module alerts 'alerts.bicep' = {
  name: '${name}-alerts'
  params: { name: name, location: location, workspaceId: app.outputs.workspaceId, email: alertEmail }
}

resource bot 'Microsoft.BotService/botServices@2022-09-15' = {
  name: name
  location: 'global'
  kind: 'azurebot'
  sku: { name: 'F0' }
  properties: {
    displayName: name
    endpoint: 'https://${app.outputs.domain}/api/messages'
    msaAppType: 'UserAssignedMSI'
    msaAppId: identity.properties.clientId
    msaAppTenantId: identity.properties.tenantId
    msaAppMSIResourceId: identity.id
    // Direct Line and Web Chat keys would let their holder speak as any person.
    disableLocalAuth: true
  }

  resource teams 'channels' = {
    name: 'MsTeamsChannel'
    location: 'global'
    properties: {
      channelName: 'MsTeamsChannel'
      properties: { isEnabled: true }
    }
  }
}

// The toolkit writes each output to env/.env.<environment>.
output AZURE_APP_SERVICE_RESOURCE_ID string = app.outputs.id
output BOT_DOMAIN string = app.outputs.domain
output BOT_ID string = identity.properties.clientId
output BOT_TENANT_ID string = identity.properties.tenantId
