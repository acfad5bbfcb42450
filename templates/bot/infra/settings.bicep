// Azure replaces a site's settings as a whole, so the current ones are read and written back.
// Reading and writing them in one template would be a circular dependency, hence this module.
param siteName string

@description('Settings to add when the site lacks them.')
param initial object

@description('The settings on the site now, including those your team added.')
@secure()
param current object

@description('Settings to overwrite.')
@secure()
param managed object

resource site 'Microsoft.Web/sites@2023-12-01' existing = {
  name: siteName
}

resource settings 'Microsoft.Web/sites/config@2023-12-01' = {
  parent: site
  name: 'appsettings'
  properties: union(initial, current, managed)
}
