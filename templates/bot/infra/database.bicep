param name string
param location string
param identityName string
param identityPrincipalId string
param isPrivate bool

resource network 'Microsoft.Network/virtualNetworks@2023-11-01' = if (isPrivate) {
  name: name
  location: location
  properties: {
    addressSpace: { addressPrefixes: ['10.60.0.0/24'] }
    subnets: [
      {
        name: 'app'
        properties: {
          addressPrefix: '10.60.0.0/26'
          delegations: [{ name: 'app', properties: { serviceName: 'Microsoft.Web/serverFarms' } }]
        }
      }
      {
        name: 'database'
        properties: {
          addressPrefix: '10.60.0.64/26'
          delegations: [{ name: 'database', properties: { serviceName: 'Microsoft.DBforPostgreSQL/flexibleServers' } }]
          // The server archives its log through this. It adds it by itself, and a later provision must not remove it.
          serviceEndpoints: [{ service: 'Microsoft.Storage' }]
        }
      }
    ]
  }
}

// Inside the network, this resolves the server's usual host name to its private address.
resource zone 'Microsoft.Network/privateDnsZones@2020-06-01' = if (isPrivate) {
  name: '${name}.private.postgres.database.azure.com'
  location: 'global'
}

resource zoneLink 'Microsoft.Network/privateDnsZones/virtualNetworkLinks@2020-06-01' = if (isPrivate) {
  parent: zone
  name: name
  location: 'global'
  properties: { virtualNetwork: { id: network.id }, registrationEnabled: false }
}

resource server 'Microsoft.DBforPostgreSQL/flexibleServers@2022-12-01' = {
  name: name
  location: location
  sku: { name: 'Standard_B1ms', tier: 'Burstable' }
  properties: {
    version: '16'
    storage: { storageSizeGB: 32 }
    backup: { backupRetentionDays: 14, geoRedundantBackup: 'Disabled' }
    authConfig: {
      activeDirectoryAuth: 'Enabled'
      passwordAuth: 'Disabled'
      tenantId: tenant().tenantId
    }
    network: isPrivate
      ? { delegatedSubnetResourceId: '${network.id}/subnets/database', privateDnsZoneArmResourceId: zone.id }
      : null
  }
  dependsOn: [zoneLink]
}

// The server takes one change at a time, hence the chain of dependsOn.
resource database 'Microsoft.DBforPostgreSQL/flexibleServers/databases@2022-12-01' = {
  parent: server
  name: 'bot'
  properties: { charset: 'UTF8', collation: 'en_US.utf8' }
}

// 0.0.0.0 means "from inside Azure", other customers included. Signing in still takes the bot's Entra token.
resource firewall 'Microsoft.DBforPostgreSQL/flexibleServers/firewallRules@2022-12-01' = if (!isPrivate) {
  parent: server
  name: 'AllowAzureServices'
  properties: { startIpAddress: '0.0.0.0', endIpAddress: '0.0.0.0' }
  dependsOn: [database]
}

// An administrator is the only role that a template can create, and the bot creates its own tables.
resource administrator 'Microsoft.DBforPostgreSQL/flexibleServers/administrators@2022-12-01' = {
  parent: server
  name: identityPrincipalId
  properties: {
    principalName: identityName
    principalType: 'ServicePrincipal'
    tenantId: tenant().tenantId
  }
  dependsOn: [database, firewall]
}

output url string = 'postgres://${identityName}@${server.properties.fullyQualifiedDomainName}:5432/${database.name}?sslmode=verify-full'
output appSubnetId string = isPrivate ? '${network.id}/subnets/app' : ''
