param name string
param location string
param sku string
param identityId string
@description('The subnet through which the site reaches a private database, if it has one.')
param subnetId string
param initialSettings object
@secure()
param managedSettings object

resource plan 'Microsoft.Web/serverfarms@2023-12-01' = {
  name: name
  location: location
  kind: 'linux'
  sku: { name: sku }
  properties: { reserved: true }
}

// App settings belong in settings.bicep. Listing any here would erase the rest on each provision.
resource site 'Microsoft.Web/sites@2023-12-01' = {
  name: name
  location: location
  kind: 'app,linux'
  identity: {
    type: 'UserAssigned'
    userAssignedIdentities: { '${identityId}': {} }
  }
  properties: {
    serverFarmId: plan.id
    httpsOnly: true
    clientAffinityEnabled: false
    keyVaultReferenceIdentity: identityId
    virtualNetworkSubnetId: empty(subnetId) ? null : subnetId
    siteConfig: {
      linuxFxVersion: 'NODE|26'
      // App Service runs this in a shell script that does not pass SIGTERM on. `exec` puts the bot in its place.
      appCommandLine: 'exec node main.js'
      alwaysOn: true
      healthCheckPath: '/readyz'
      minTlsVersion: '1.2'
      ftpsState: 'Disabled'
    }
  }
}

// The toolkit deploys with your Entra sign-in, so deployment passwords stay off.
resource ftpPassword 'Microsoft.Web/sites/basicPublishingCredentialsPolicies@2023-12-01' = {
  parent: site
  name: 'ftp'
  properties: { allow: false }
}

resource scmPassword 'Microsoft.Web/sites/basicPublishingCredentialsPolicies@2023-12-01' = {
  parent: site
  name: 'scm'
  properties: { allow: false }
}

// This stays beside the site: Azure holds list() back only for a resource created by the same template.
module settings 'settings.bicep' = {
  name: '${name}-settings'
  params: {
    siteName: site.name
    initial: initialSettings
    current: list('${site.id}/config/appsettings', site.apiVersion).properties
    managed: union(managedSettings, { BOT_DOMAIN: site.properties.defaultHostName })
  }
}

// Feeds `az webapp log tail`.
resource logStream 'Microsoft.Web/sites/config@2023-12-01' = {
  parent: site
  name: 'logs'
  properties: {
    httpLogs: {
      fileSystem: { enabled: true, retentionInDays: 3, retentionInMb: 35 }
    }
  }
  dependsOn: [settings]
}

resource workspace 'Microsoft.OperationalInsights/workspaces@2022-10-01' = {
  name: name
  location: location
  properties: {
    sku: { name: 'PerGB2018' }
    retentionInDays: 30
  }
}

resource logs 'Microsoft.Insights/diagnosticSettings@2021-05-01-preview' = {
  scope: site
  name: 'logs'
  properties: {
    workspaceId: workspace.id
    logs: [
      { category: 'AppServiceConsoleLogs', enabled: true }
      { category: 'AppServicePlatformLogs', enabled: true }
    ]
  }
}

output workspaceId string = workspace.id
output id string = site.id
output domain string = site.properties.defaultHostName
